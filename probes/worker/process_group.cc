#include "probes/worker/process_group.h"

#include <torch/csrc/distributed/c10d/FileStore.hpp>

#include <stdexcept>
#include <vector>

#include "probes/worker/backends.h"

namespace autotune::worker {

Group JoinGroup(const Request& request) {
  using Type = c10d::ProcessGroup::BackendType;
  const c10::intrusive_ptr<c10d::Store> store =
      c10::make_intrusive<c10d::FileStore>(request.rendezvous, request.replicas);
  Group group = c10::make_intrusive<c10d::ProcessGroup>(store, request.rank, request.replicas);
  if (request.backend == "nccl") {
#ifdef AUTOTUNE_WITH_CUDA
    group->setDefaultBackend(Type::NCCL);
    group->setBackend(at::kCUDA, Type::NCCL,
                      MakeNcclBackend(store, request.rank, request.replicas));
    return group;
#else
    throw std::invalid_argument("this worker was built against a PyTorch without NCCL");
#endif
  }
  const auto gloo = MakeGlooBackend(store, request.rank, request.replicas);
  group->setDefaultBackend(Type::GLOO);
  group->setBackend(at::kCPU, Type::GLOO, gloo);
  if (request.device == "cuda") group->setBackend(at::kCUDA, Type::GLOO, gloo);
  return group;
}

void SumEverywhere(const Group& group, const at::Tensor& tensor) {
  std::vector<at::Tensor> tensors{tensor};
  group->allreduce(tensors)->wait();
}

void SumAt(const Group& group, const at::Tensor& tensor, int root) {
  std::vector<at::Tensor> tensors{tensor};
  c10d::ReduceOptions options;
  options.rootRank = root;
  group->reduce(tensors, options)->wait();
}

void BroadcastFrom(const Group& group, const at::Tensor& tensor, int root) {
  std::vector<at::Tensor> tensors{tensor};
  c10d::BroadcastOptions options;
  options.rootRank = root;
  group->broadcast(tensors, options)->wait();
}

}  // namespace autotune::worker
