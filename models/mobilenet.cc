#include "models/architectures.h"
#include "models/layers.h"

namespace autotune::models {
namespace {

Stack ConvNormRelu6(int64_t inputs, int64_t outputs, const ConvOptions& options) {
  return Stack(Conv(inputs, outputs, options), torch::nn::BatchNorm2d(outputs),
               torch::nn::ReLU6(torch::nn::ReLU6Options().inplace(true)));
}

class InvertedResidualImpl : public torch::nn::Module {
 public:
  InvertedResidualImpl(int64_t inputs, int64_t outputs, int64_t stride, int64_t expansion)
      : skip_(stride == 1 && inputs == outputs) {
    const int64_t hidden = inputs * expansion;
    if (expansion > 1) body_->push_back(ConvNormRelu6(inputs, hidden, {.kernel = 1}));
    body_->push_back(ConvNormRelu6(hidden, hidden, {.stride = stride, .groups = hidden}));
    body_->push_back(Conv(hidden, outputs, {.kernel = 1}));
    body_->push_back(torch::nn::BatchNorm2d(outputs));
    register_module("conv", body_);
  }

  torch::Tensor forward(const torch::Tensor& x) {  // NOLINT(readability-identifier-naming)
    return skip_ ? x + body_(x) : body_(x);
  }

 private:
  bool skip_;
  Stack body_;
};
TORCH_MODULE(InvertedResidual);

class MobileNetV2 : public ImageClassifier {
 public:
  explicit MobileNetV2(const Shape& shape) : ImageClassifier(shape) {
    struct Stage {
      int64_t expansion, outputs, blocks, stride;
    };
    constexpr std::array<Stage, 7> kStages{{{1, 16, 1, 1},
                                            {6, 24, 2, 2},
                                            {6, 32, 3, 2},
                                            {6, 64, 4, 2},
                                            {6, 96, 3, 1},
                                            {6, 160, 3, 2},
                                            {6, 320, 1, 1}}};
    constexpr int64_t kFeatures = 1280;
    int64_t channels = 32;
    features_->push_back(ConvNormRelu6(3, channels, {.stride = 2}));
    for (const Stage& stage : kStages) {
      for (int64_t i = 0; i < stage.blocks; ++i) {
        features_->push_back(
            InvertedResidual(channels, stage.outputs, i == 0 ? stage.stride : 1, stage.expansion));
        channels = stage.outputs;
      }
    }
    features_->push_back(ConvNormRelu6(channels, kFeatures, {.kernel = 1}));
    register_module("features", features_);
    classifier_ = register_module("classifier",
                                  Stack(torch::nn::Dropout(0.2), Dense(kFeatures, shape.classes)));
  }

  torch::Tensor Logits(const torch::Tensor& inputs) override {
    return classifier_(torch::adaptive_avg_pool2d(features_(inputs), {1, 1}).flatten(1));
  }

 private:
  Stack features_;
  Stack classifier_{nullptr};
};

}  // namespace

std::shared_ptr<Network> MakeMobileNetV2(const Shape& shape) {
  return std::make_shared<MobileNetV2>(shape);
}

}  // namespace autotune::models
