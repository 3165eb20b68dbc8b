#include <string>
#include <utility>
#include <vector>

#include "models/architectures.h"
#include "models/layers.h"

namespace autotune::models {
namespace {

int64_t Expansion(ResidualKind kind) { return kind == ResidualKind::kBottleneck ? 4 : 1; }

class ResidualImpl : public torch::nn::Module {
 public:
  ResidualImpl(ResidualKind kind, int64_t inputs, int64_t width, int64_t stride) {
    const int64_t outputs = width * Expansion(kind);
    if (kind == ResidualKind::kBottleneck) {
      Add(inputs, width, {.kernel = 1});
      Add(width, width, {.stride = stride});
      Add(width, outputs, {.kernel = 1});
    } else {
      Add(inputs, width, {.stride = stride});
      Add(width, width, {});
    }
    if (stride != 1 || inputs != outputs) {
      downsample_ = register_module("downsample",
                                    Stack(Conv(inputs, outputs, {.kernel = 1, .stride = stride}),
                                          torch::nn::BatchNorm2d(outputs)));
    }
  }

  torch::Tensor forward(const torch::Tensor& x) {  // NOLINT(readability-identifier-naming)
    torch::Tensor y = x;
    for (size_t i = 0; i < stages_.size(); ++i) {
      if (i > 0) y = y.relu_();
      y = stages_[i].second(stages_[i].first(y));
    }
    return y.add_(downsample_ ? downsample_(x) : x).relu_();
  }

 private:
  void Add(int64_t inputs, int64_t outputs, const ConvOptions& options) {
    const std::string number = std::to_string(stages_.size() + 1);
    const auto conv = register_module("conv" + number, Conv(inputs, outputs, options));
    stages_.emplace_back(conv, register_module("bn" + number, torch::nn::BatchNorm2d(outputs)));
  }

  std::vector<std::pair<torch::nn::Conv2d, torch::nn::BatchNorm2d>> stages_;
  Stack downsample_{nullptr};
};
TORCH_MODULE(Residual);

class ResNet : public ImageClassifier {
 public:
  ResNet(const Shape& shape, ResidualKind kind, const std::array<int, 4>& depths)
      : ImageClassifier(shape),
        conv_(register_module("conv1", Conv(3, 64, {.kernel = 7, .stride = 2}))),
        norm_(register_module("bn1", torch::nn::BatchNorm2d(64))) {
    int64_t channels = 64;
    for (size_t stage = 0; stage < depths.size(); ++stage) {
      const int64_t width = int64_t{64} << stage;
      Stack blocks;
      for (int i = 0; i < depths[stage]; ++i) {
        blocks->push_back(Residual(kind, channels, width, stage > 0 && i == 0 ? 2 : 1));
        channels = width * Expansion(kind);
      }
      stages_.emplace_back(register_module("layer" + std::to_string(stage + 1), blocks));
    }
    if (shape.classes > 0) head_ = register_module("fc", Dense(channels, shape.classes));
  }

  torch::Tensor Logits(const torch::Tensor& inputs) override {
    torch::Tensor x = torch::max_pool2d(norm_(conv_(inputs)).relu_(), 3, 2, 1);
    for (Stack& stage : stages_) x = stage(x);
    x = torch::adaptive_avg_pool2d(x, {1, 1}).flatten(1);
    return head_ ? head_(x) : x;
  }

 private:
  torch::nn::Conv2d conv_;
  torch::nn::BatchNorm2d norm_;
  std::vector<Stack> stages_;
  Dense head_{nullptr};
};

}  // namespace

std::shared_ptr<Network> MakeResNet(const Shape& shape, ResidualKind kind,
                                    const std::array<int, 4>& depths) {
  return std::make_shared<ResNet>(shape, kind, depths);
}

}  // namespace autotune::models
