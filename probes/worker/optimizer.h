#pragma once

#include <torch/optim/optimizer.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace autotune::worker {

struct OptimizerOptions {
  std::string name;  // sgd (with momentum), adam or adamw
  double learning_rate = 0;
  // One kernel for all tensors, as Python's optimizers use on a GPU. libtorch's own loop over them.
  bool fused = false;
};

// Updates tensors from their .grad().
class Optimizer {
 public:
  Optimizer(std::vector<at::Tensor> parameters, OptimizerOptions options);

  // Where `overflow` holds 1, changes nothing. The fused path decides that on the device.
  void Step(const std::optional<at::Tensor>& overflow);

  std::vector<at::Tensor> Gradients() const;

 private:
  void FusedStep(const std::optional<at::Tensor>& overflow);

  std::vector<at::Tensor> parameters_;
  OptimizerOptions options_;
  std::unique_ptr<torch::optim::Optimizer> looped_;
  std::vector<at::Tensor> first_moments_;
  std::vector<at::Tensor> second_moments_;
  at::Tensor steps_;
};

// Dynamic loss scaling for fp16, with the schedule of torch.amp.GradScaler. It stays on the device.
class LossScaler {
 public:
  LossScaler(bool enabled, c10::Device device);

  at::Tensor Scale(const at::Tensor& loss) const;

  // Divides the gradients by the scale. Gives 1 where any is not finite, and nothing if disabled.
  std::optional<at::Tensor> Unscale(const std::vector<at::Tensor>& gradients) const;

  // Halves the scale after an overflow; doubles it after a long run without one.
  void Update(const std::optional<at::Tensor>& overflow);

 private:
  at::Tensor scale_;
  at::Tensor clean_steps_;
};

}  // namespace autotune::worker
