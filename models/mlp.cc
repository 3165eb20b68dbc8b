#include "models/architectures.h"
#include "models/layers.h"

namespace autotune::models {
namespace {

class Mlp : public ImageClassifier {
 public:
  explicit Mlp(const Shape& shape) : ImageClassifier(shape) {
    constexpr int64_t kWidth = 256;
    const int64_t pixels = 3 * shape.image_size * shape.image_size;
    layers_ = register_module("layers",
                              Stack(Dense(pixels, kWidth), torch::nn::ReLU(), Dense(kWidth, kWidth),
                                    torch::nn::ReLU(), Dense(kWidth, shape.classes)));
  }

  torch::Tensor Logits(const torch::Tensor& inputs) override { return layers_(inputs.flatten(1)); }

 private:
  Stack layers_{nullptr};
};

}  // namespace

std::shared_ptr<Network> MakeMlp(const Shape& shape) { return std::make_shared<Mlp>(shape); }

}  // namespace autotune::models
