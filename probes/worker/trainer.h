#pragma once

#include <functional>
#include <memory>

#include "models/network.h"
#include "probes/worker/request.h"
#include "probes/worker/strategy.h"

namespace autotune::worker {

// A step that has been issued. A GPU may still be working on it.
struct IssuedStep {
  StepTimer timer;
  at::Tensor loss;  // On the host; valid once the timer has been read.
  int64_t samples = 0;
  std::optional<int64_t> waiting_batches;
};

// One replica's training: the network on its device, in the requested layout and precision.
class Trainer {
 public:
  // `group` is null for one replica.
  Trainer(const Request& request, const Group& group);

  // Moves a batch to the device, in the requested layout.
  models::Batch Place(const models::Batch& batch) const;

  // Gives a placed batch, and marks the time that it took if that counts.
  using NextBatch = std::function<models::Batch(StepTimer&)>;
  // One optimizer step.
  IssuedStep Step(int64_t micro_steps, const NextBatch& next);

  // Without training on it.
  double LossIn(const std::string& precision, const models::Batch& batch);

  models::Network& network() { return *network_; }
  c10::Device device() const { return device_; }

 private:
  at::Tensor Forward(const models::Batch& batch);

  Request request_;
  c10::Device device_;
  std::shared_ptr<models::Network> network_;
  LossScaler scaler_;
  std::unique_ptr<Strategy> strategy_;
};

}  // namespace autotune::worker
