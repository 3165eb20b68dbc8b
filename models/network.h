#pragma once

#include <torch/nn/module.h>

#include <cstdint>
#include <vector>

namespace autotune::models {

// The sizes that a user may choose. A network ignores those that it has no use for.
struct Shape {
  int64_t image_size = 0;
  int64_t seq_len = 0;
  int64_t classes = 0;  // The vocabulary of a language model.
  int64_t projection_layers = 0;
};

struct Batch {
  torch::Tensor inputs;
  torch::Tensor targets;
  std::vector<torch::Tensor> more_inputs;  // A second view, or a module's further arguments.
};

// A network with its training task. It knows nothing of devices, precision or replicas.
class Network : public torch::nn::Module {
 public:
  // Random data on the host, drawn from libtorch's seeded generator.
  virtual Batch RandomBatch(int64_t batch_size) const = 0;
  virtual torch::Tensor Logits(const torch::Tensor& inputs) = 0;

  // By default the mean cross-entropy over every position that has a target.
  virtual torch::Tensor Loss(const Batch& batch);
};

class ImageClassifier : public Network {
 public:
  explicit ImageClassifier(const Shape& shape) : shape_(shape) {}
  Batch RandomBatch(int64_t batch_size) const override;

 private:
  Shape shape_;
};

}  // namespace autotune::models
