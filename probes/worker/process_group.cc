#include "probes/worker/process_group.h"

#include <torch/csrc/distributed/c10d/FileStore.hpp>
#include <torch/csrc/distributed/c10d/TCPStore.hpp>

#include <stdexcept>
#include <vector>

#include "probes/system/sockets.h"
#include "probes/worker/backends.h"

namespace autotune::worker {
namespace {

c10::intrusive_ptr<c10d::Store> MeetingPlace(const Request& request) {
  if (request.nodes == 1) {
    return c10::make_intrusive<c10d::FileStore>(request.rendezvous, request.replicas);
  }
  c10d::TCPStoreOptions options;
  options.port = request.master_port;
  options.isServer = request.rank == 0;
  options.waitWorkers = false;
  options.timeout = kCollectiveTimeout;
  options.useLibUV = false;  // Not every build of PyTorch has it.
  // Left to itself, the store would listen on every interface.
  if (options.isServer) options.masterListenFd = ListenOn(request.address, request.master_port);
  return c10::make_intrusive<c10d::TCPStore>(request.master_address, options);
}

}  // namespace

Group JoinGroup(const Request& request) {
  using Type = c10d::ProcessGroup::BackendType;
  const c10::intrusive_ptr<c10d::Store> store = MeetingPlace(request);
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
  const auto gloo = MakeGlooBackend(store, request.rank, request.replicas, request.address);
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
