#pragma once

#include <torch/nn/module.h>

#include <cstdint>

namespace autotune::models {

// The sizes that a user may choose. A network ignores those that it has no use for.
struct Shape {
  int64_t image_size = 0;
  int64_t seq_len = 0;
  int64_t classes = 0;  // The vocabulary of a language model.
};

struct Batch {
  torch::Tensor inputs;
  torch::Tensor targets;
};

// A network with its training task. It knows nothing of devices, precision or replicas.
class Network : public torch::nn::Module {
 public:
  // Random data on the host, drawn from libtorch's seeded generator.
  virtual Batch RandomBatch(int64_t batch_size) const = 0;
  virtual torch::Tensor Logits(const torch::Tensor& inputs) = 0;

  // Mean cross-entropy over every position that has a target.
  torch::Tensor Loss(const Batch& batch);
};

class ImageClassifier : public Network {
 public:
  explicit ImageClassifier(const Shape& shape) : shape_(shape) {}
  Batch RandomBatch(int64_t batch_size) const override;

 private:
  Shape shape_;
};

}  // namespace autotune::models
