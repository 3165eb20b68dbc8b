#pragma once

#include <memory>
#include <vector>

#include "probes/worker/optimizer.h"
#include "probes/worker/process_group.h"
#include "probes/worker/request.h"
#include "probes/worker/step_timer.h"

namespace autotune::worker {

// How the replicas turn their gradients into the same new weights. They talk once per optimizer
// step, whatever the accumulation.
class Strategy {
 public:
  virtual ~Strategy() = default;

  // Comes before the forward pass of a step's last micro-step.
  virtual void BeforeLastForward(StepTimer& /*timer*/) {}
  // The backward pass of that micro-step.
  virtual void LastBackward(const at::Tensor& loss, StepTimer& timer);
  // Leaves every replica with the updated weights and with cleared gradients.
  virtual void Update(LossScaler& scaler, StepTimer& timer) = 0;
};

struct StrategyParts {
  Request request;
  std::vector<at::Tensor> parameters;
  std::vector<at::Tensor> buffers;
  Group group;  // Null for one replica.
};

// Starts every replica from rank 0's weights.
std::unique_ptr<Strategy> MakeStrategy(const StrategyParts& parts);

// All-reduce in buckets, overlapped with the backward pass; every replica updates all weights.
std::unique_ptr<Strategy> MakeReplicated(const StrategyParts& parts);
// Rank 0 collects the gradients, holds the only optimizer and hands the weights back.
std::unique_ptr<Strategy> MakeParameterServer(const StrategyParts& parts);
// Each replica holds the optimizer state of one slice, updates it, and shares the result.
std::unique_ptr<Strategy> MakeSharded(const StrategyParts& parts);

Optimizer MakeOptimizer(const Request& request, std::vector<at::Tensor> parameters);

}  // namespace autotune::worker
