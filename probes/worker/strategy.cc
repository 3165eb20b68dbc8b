#include "probes/worker/strategy.h"

#include <stdexcept>

namespace autotune::worker {

void Strategy::LastBackward(const at::Tensor& loss, StepTimer& timer) {
  loss.backward();
  timer.Mark(Phase::kCompute);
}

std::unique_ptr<Strategy> MakeStrategy(const StrategyParts& parts) {
  const std::string& name = parts.request.strategy;
  if (!parts.group || name == "replicated") return MakeReplicated(parts);
  if (name == "parameter_server") return MakeParameterServer(parts);
  if (name == "sharded") return MakeSharded(parts);
  throw std::invalid_argument("unknown strategy '" + name + "'");
}

Optimizer MakeOptimizer(const Request& request, std::vector<at::Tensor> parameters) {
  const bool fused = request.fused.empty() ? parameters.front().is_cuda() : request.fused == "on";
  return {std::move(parameters), {request.optimizer, request.learning_rate, fused}};
}

}  // namespace autotune::worker
