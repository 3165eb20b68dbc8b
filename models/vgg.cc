#include <algorithm>

#include "models/architectures.h"
#include "models/layers.h"

namespace autotune::models {
namespace {

class Vgg : public ImageClassifier {
 public:
  Vgg(const Shape& shape, const std::array<int, 5>& depths) : ImageClassifier(shape) {
    const auto relu = [] { return torch::nn::ReLU(/*inplace=*/true); };
    int64_t channels = 3;
    int64_t width = 64;
    for (const int depth : depths) {
      for (int i = 0; i < depth; ++i) {
        features_->push_back(Conv(channels, width, {.bias = true}));
        features_->push_back(relu());
        channels = width;
      }
      features_->push_back(torch::nn::MaxPool2d(2));
      width = std::min<int64_t>(2 * width, 512);
    }
    register_module("features", features_);
    classifier_ =
        register_module("classifier", Stack(Dense(channels * kPooled * kPooled, 4096), relu(),
                                            torch::nn::Dropout(), Dense(4096, 4096), relu(),
                                            torch::nn::Dropout(), Dense(4096, shape.classes)));
  }

  torch::Tensor Logits(const torch::Tensor& inputs) override {
    return classifier_(
        torch::adaptive_avg_pool2d(features_(inputs), {kPooled, kPooled}).flatten(1));
  }

 private:
  static constexpr int64_t kPooled = 7;
  Stack features_;
  Stack classifier_{nullptr};
};

}  // namespace

std::shared_ptr<Network> MakeVgg(const Shape& shape, const std::array<int, 5>& depths) {
  return std::make_shared<Vgg>(shape, depths);
}

}  // namespace autotune::models
