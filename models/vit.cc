#include "models/architectures.h"
#include "models/transformer.h"

namespace autotune::models {
namespace {

class VisionTransformer : public ImageClassifier {
 public:
  explicit VisionTransformer(const Shape& shape) : ImageClassifier(shape) {
    constexpr TransformerOptions kBase{.epsilon = 1e-6};
    const int64_t side = shape.image_size / kVitPatch;
    class_token_ = register_parameter("class_token", torch::zeros({1, 1, kBase.hidden}));
    positions_ =
        register_parameter("positions", RandomWeights({1, side * side + 1, kBase.hidden}, 0.02));
    patches_ = register_module(
        "patches", Conv(3, kBase.hidden,
                        {.kernel = kVitPatch, .stride = kVitPatch, .bias = true, .padding = 0}));
    encoder_ = register_module("encoder", PreNormTransformer(kBase));
    head_ = register_module("head", Dense(kBase.hidden, shape.classes));
  }

  torch::Tensor Logits(const torch::Tensor& inputs) override {
    const torch::Tensor tokens = torch::cat({class_token_.expand({inputs.size(0), -1, -1}),
                                             patches_(inputs).flatten(2).transpose(1, 2)},
                                            1);
    return head_(encoder_(tokens + positions_).select(1, 0));
  }

 private:
  torch::Tensor class_token_;
  torch::Tensor positions_;
  torch::nn::Conv2d patches_{nullptr};
  Stack encoder_{nullptr};
  Dense head_{nullptr};
};

}  // namespace

std::shared_ptr<Network> MakeVitB16(const Shape& shape) {
  return std::make_shared<VisionTransformer>(shape);
}

}  // namespace autotune::models
