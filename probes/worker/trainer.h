#pragma once

#include <memory>
#include <span>

#include "models/network.h"
#include "probes/worker/request.h"
#include "probes/worker/strategy.h"

namespace autotune::worker {

// A step that has been issued. A GPU may still be working on it.
struct IssuedStep {
  StepTimer timer;
  at::Tensor loss;  // On the host; valid once the timer has been read.
  int64_t samples = 0;
};

// One replica's training: the network on its device, in the requested layout and precision.
class Trainer {
 public:
  // Blocks until all replicas have joined.
  explicit Trainer(const Request& request);

  // Moves a batch to the device, in the requested layout.
  models::Batch Place(const models::Batch& batch) const;

  // One optimizer step, with a micro-step for each batch.
  IssuedStep Step(std::span<const models::Batch> micro_batches);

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
