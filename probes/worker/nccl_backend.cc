#ifdef USE_C10D_NCCL

#include <torch/csrc/distributed/c10d/ProcessGroupNCCL.hpp>

#include "probes/worker/backends.h"

namespace autotune::worker {

c10::intrusive_ptr<c10d::Backend> MakeNcclBackend(const c10::intrusive_ptr<c10d::Store>& store,
                                                  int rank, int replicas) {
  const auto options = c10d::ProcessGroupNCCL::Options::create();
  options->timeout = kCollectiveTimeout;
  return c10::make_intrusive<c10d::ProcessGroupNCCL>(store, rank, replicas, options);
}

}  // namespace autotune::worker

#endif
