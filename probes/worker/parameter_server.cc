#include "probes/worker/flat_parameters.h"
#include "probes/worker/strategy.h"

namespace autotune::worker {
namespace {

class ParameterServer : public Strategy {
 public:
  explicit ParameterServer(const StrategyParts& parts)
      : group_(parts.group),
        model_(Flatten(parts.parameters, 1)),
        served_(model_),
        scaled_(parts.request.precision == "fp16") {
    if (model_.weights.is_cuda() && parts.request.parameter_device == "cpu") {
      served_ = {model_.weights.cpu().pin_memory(), model_.gradients.cpu().pin_memory()};
    }
    if (group_->getRank() == kServer) {
      optimizer_ = MakeOptimizer(parts.request, OptimizerViews(served_.weights, served_.gradients));
    }
    FetchWeights();
  }

  void Update(LossScaler& scaler, StepTimer& timer) override {
    if (OnHost()) served_.gradients.copy_(model_.gradients);
    SumAt(group_, served_.gradients, kServer);
    timer.Mark(Phase::kSync);

    std::optional<at::Tensor> overflow;
    if (optimizer_) {
      served_.gradients.div_(group_->getSize());
      overflow = scaler.Unscale({served_.gradients});
      optimizer_->Step(overflow);
    }
    model_.gradients.zero_();
    timer.Mark(Phase::kUpdate);

    FetchWeights();
    if (scaled_) {  // Every replica must go on with the same loss scale.
      if (!overflow) overflow = at::zeros({1}, served_.weights.options());
      BroadcastFrom(group_, *overflow, kServer);
      scaler.Update(overflow);
    }
    timer.Mark(Phase::kSync);
  }

 private:
  static constexpr int kServer = 0;

  bool OnHost() const { return !served_.weights.is_same(model_.weights); }

  void FetchWeights() {
    BroadcastFrom(group_, served_.weights, kServer);
    if (OnHost()) model_.weights.copy_(served_.weights);
  }

  Group group_;
  FlatParameters model_;
  FlatParameters served_;  // The same buffers, or copies on the host for parameter_device=cpu.
  bool scaled_;
  std::optional<Optimizer> optimizer_;
};

}  // namespace

std::unique_ptr<Strategy> MakeParameterServer(const StrategyParts& parts) {
  return std::make_unique<ParameterServer>(parts);
}

}  // namespace autotune::worker
