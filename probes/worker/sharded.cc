#include "probes/worker/flat_parameters.h"
#include "probes/worker/strategy.h"

namespace autotune::worker {
namespace {

class Sharded : public Strategy {
 public:
  explicit Sharded(const StrategyParts& parts)
      : group_(parts.group),
        nccl_(parts.request.backend == "nccl"),
        all_(Flatten(parts.parameters, group_->getSize())),
        own_{Slice(all_.weights, group_->getRank()), Slice(all_.gradients, group_->getRank())},
        optimizer_(MakeOptimizer(parts.request, OptimizerViews(own_.weights, own_.gradients))) {
    BroadcastFrom(group_, all_.weights, 0);
  }

  void Update(LossScaler& scaler, StepTimer& timer) override {
    SumOwnGradients();
    timer.Mark(Phase::kSync);

    own_.gradients.div_(group_->getSize());
    const auto overflow = scaler.Unscale({own_.gradients});
    if (overflow) {  // An overflow in any slice skips the step in all.
      SumEverywhere(group_, *overflow);
      overflow->clamp_max_(1);
    }
    optimizer_.Step(overflow);
    scaler.Update(overflow);
    all_.gradients.zero_();
    timer.Mark(Phase::kUpdate);

    ShareOwnWeights();
    timer.Mark(Phase::kSync);
  }

 private:
  at::Tensor Slice(const at::Tensor& flat, int rank) const {
    return flat.chunk(group_->getSize())[rank];
  }

  // Gloo's reduce-scatter and all-gather go through copies, and take two to three times as long as
  // its all-reduce and broadcast.
  void SumOwnGradients() {
    if (nccl_) {
      group_->getBackend(at::kCUDA)->_reduce_scatter_base(own_.gradients, all_.gradients)->wait();
    } else {
      SumEverywhere(group_, all_.gradients);
    }
  }

  void ShareOwnWeights() {
    if (nccl_) {
      group_->getBackend(at::kCUDA)->_allgather_base(all_.weights, own_.weights)->wait();
      return;
    }
    for (int rank = 0; rank < group_->getSize(); ++rank) {
      BroadcastFrom(group_, Slice(all_.weights, rank), rank);
    }
  }

  Group group_;
  bool nccl_;
  FlatParameters all_;
  FlatParameters own_;
  Optimizer optimizer_;
};

}  // namespace

std::unique_ptr<Strategy> MakeSharded(const StrategyParts& parts) {
  return std::make_unique<Sharded>(parts);
}

}  // namespace autotune::worker
