#include <torch/utils.h>
#include <torch/csrc/distributed/c10d/comm.hpp>
#include <torch/csrc/distributed/c10d/reducer.hpp>

#include <algorithm>
#include <limits>
#include <type_traits>

#include "probes/worker/strategy.h"

namespace autotune::worker {
namespace {

constexpr int64_t kMebibyte = int64_t{1} << 20;
constexpr size_t kBroadcastBytes = 250 * kMebibyte;

// Later releases of PyTorch take a list of bucket sizes after the arguments of 2.10.
template <typename... Arguments>
std::unique_ptr<c10d::Reducer> ConstructReducer(const Arguments&... arguments) {
  if constexpr (std::is_constructible_v<c10d::Reducer, Arguments...>) {
    return std::make_unique<c10d::Reducer>(arguments...);
  } else {
    return std::make_unique<c10d::Reducer>(arguments..., std::vector<int64_t>{});
  }
}

// With the defaults of DistributedDataParallel: one bucket until the order of gradients is known.
std::unique_ptr<c10d::Reducer> MakeReducer(const StrategyParts& parts) {
  const auto buckets = std::get<0>(c10d::compute_bucket_assignment_by_size(
      parts.parameters, {static_cast<size_t>(std::numeric_limits<int64_t>::max())}));
  const int64_t bucket_bytes = parts.request.bucket_mb * kMebibyte;
  return ConstructReducer(parts.parameters, buckets, parts.group,
                          std::vector<bool>(parts.parameters.size(), false), bucket_bytes,
                          /*find_unused_parameters=*/false, /*gradient_as_bucket_view=*/false,
                          std::unordered_map<size_t, std::string>{},
                          /*first_bucket_bytes_cap=*/std::min(kMebibyte, bucket_bytes),
                          /*skip_all_reduce_unused_params=*/false, /*use_python_reducer=*/false);
}

// Also serves a single replica, which has no reducer.
class Replicated : public Strategy {
 public:
  explicit Replicated(const StrategyParts& parts)
      : parts_(parts), optimizer_(MakeOptimizer(parts.request, parts.parameters)) {
    if (!parts.group) return;
    ShareFromRankZero(parts.parameters);
    reducer_ = MakeReducer(parts);
    // The reducer waits for the all-reduce inside backward(). Compute ends at the last gradient.
    for (const at::Tensor& parameter : parts.parameters) {
      parameter.register_hook([this](const at::Tensor& /*gradient*/) {
        if (timer_ != nullptr && ++gradients_seen_ == parts_.parameters.size()) {
          timer_->Mark(Phase::kCompute);
        }
      });
    }
  }

  void BeforeLastForward(StepTimer& timer) override {
    if (!reducer_) return;
    timer.Mark(Phase::kCompute);
    reducer_->prepare_for_forward();
    reducer_->rebuild_buckets();
    ShareFromRankZero(parts_.buffers);
    timer.Mark(Phase::kSync);
  }

  void LastBackward(const at::Tensor& loss, StepTimer& timer) override {
    if (!reducer_) {
      Strategy::LastBackward(loss, timer);
      return;
    }
    reducer_->prepare_for_backward({});
    gradients_seen_ = 0;
    timer_ = &timer;
    loss.backward();
    timer_ = nullptr;
    timer.Mark(Phase::kSync);
  }

  void Update(LossScaler& scaler, StepTimer& timer) override {
    const auto overflow = scaler.Unscale(optimizer_.Gradients());
    optimizer_.Step(overflow);
    scaler.Update(overflow);
    for (const at::Tensor& parameter : parts_.parameters) parameter.mutable_grad().reset();
    timer.Mark(Phase::kUpdate);
  }

 private:
  void ShareFromRankZero(const std::vector<at::Tensor>& tensors) const {
    const torch::NoGradGuard no_grad;
    if (!tensors.empty()) c10d::broadcast_coalesced(parts_.group, tensors, kBroadcastBytes);
  }

  StrategyParts parts_;
  Optimizer optimizer_;
  std::unique_ptr<c10d::Reducer> reducer_;
  StepTimer* timer_ = nullptr;  // Set during the backward pass that syncs.
  size_t gradients_seen_ = 0;
};

}  // namespace

std::unique_ptr<Strategy> MakeReplicated(const StrategyParts& parts) {
  return std::make_unique<Replicated>(parts);
}

}  // namespace autotune::worker
