#include "models/architectures.h"
#include "models/layers.h"

namespace autotune::models {
namespace {

class AlexNet : public ImageClassifier {
 public:
  explicit AlexNet(const Shape& shape) : ImageClassifier(shape) {
    const auto relu = [] { return torch::nn::ReLU(/*inplace=*/true); };
    const auto pool = [] { return torch::nn::MaxPool2d(torch::nn::MaxPool2dOptions(3).stride(2)); };
    features_ = register_module(
        "features",
        Stack(Conv(3, 64, {.kernel = 11, .stride = 4, .bias = true, .padding = 2}), relu(), pool(),
              Conv(64, 192, {.kernel = 5, .bias = true}), relu(), pool(),
              Conv(192, 384, {.bias = true}), relu(), Conv(384, 256, {.bias = true}), relu(),
              Conv(256, 256, {.bias = true}), relu(), pool()));
    classifier_ = register_module(
        "classifier",
        Stack(torch::nn::Dropout(), Dense(256 * kPooled * kPooled, 4096), relu(),
              torch::nn::Dropout(), Dense(4096, 4096), relu(), Dense(4096, shape.classes)));
  }

  torch::Tensor Logits(const torch::Tensor& inputs) override {
    return classifier_(
        torch::adaptive_avg_pool2d(features_(inputs), {kPooled, kPooled}).flatten(1));
  }

 private:
  static constexpr int64_t kPooled = 6;
  Stack features_{nullptr};
  Stack classifier_{nullptr};
};

}  // namespace

std::shared_ptr<Network> MakeAlexNet(const Shape& shape) {
  return std::make_shared<AlexNet>(shape);
}

}  // namespace autotune::models
