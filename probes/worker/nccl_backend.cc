#ifdef USE_C10D_NCCL

// The newest releases of PyTorch ship only the second implementation of this backend.
#if __has_include(<torch/csrc/distributed/c10d/ProcessGroupNCCL.hpp>)
#include <torch/csrc/distributed/c10d/ProcessGroupNCCL.hpp>
using NcclGroup = c10d::ProcessGroupNCCL;
#else
#include <torch/csrc/distributed/c10d/nccl2/ProcessGroupNCCL.hpp>
using NcclGroup = c10d::nccl2::ProcessGroupNCCL;
#endif

#include <cstddef>
#include <new>

#include "probes/worker/backends.h"

namespace autotune::worker {
namespace {

// The options hold an ncclConfig_t, which grows with NCCL's releases. libtorch constructs them with
// the size in the nccl.h that it was built with, which may be newer than ours. So they get room to
// spare, only the fields of their base class are touched, and they are never freed.
c10::intrusive_ptr<NcclGroup::Options> MakeNcclOptions() {
  using Options = NcclGroup::Options;
  constexpr size_t kSpareBytes = 4096;
  void* room = ::operator new(sizeof(Options) + kSpareBytes);
  auto options = c10::intrusive_ptr<Options>::unsafe_steal_from_new(new (room) Options());
  c10::raw::intrusive_ptr::incref(options.get());
  return options;
}

}  // namespace

c10::intrusive_ptr<c10d::Backend> MakeNcclBackend(const c10::intrusive_ptr<c10d::Store>& store,
                                                  int rank, int replicas) {
  const auto options = MakeNcclOptions();
  options->timeout = kCollectiveTimeout;
  return c10::make_intrusive<NcclGroup>(store, rank, replicas, options);
}

}  // namespace autotune::worker

#endif
