#include "models/architectures.h"
#include "models/layers.h"

namespace autotune::models {
namespace {

// Two views of each image go through one ResNet-50. A replica's other images are the negatives.
class SimClr : public Network {
 public:
  explicit SimClr(const Shape& shape)
      : image_size_(shape.image_size),
        trunk_(register_module("trunk", MakeResNet({.image_size = shape.image_size},
                                                   ResidualKind::kBottleneck, {3, 4, 6, 3}))),
        head_(register_module("head", Stack())) {
    constexpr int64_t kFeatures = 2048;
    constexpr int64_t kProjected = 128;
    for (int64_t layer = 1; layer <= shape.projection_layers; ++layer) {
      const bool last = layer == shape.projection_layers;
      head_->push_back(Dense(kFeatures, last ? kProjected : kFeatures, /*bias=*/false));
      head_->push_back(torch::nn::BatchNorm1d(last ? kProjected : kFeatures));
      if (!last) head_->push_back(torch::nn::ReLU(/*inplace=*/true));
    }
  }

  Batch RandomBatch(int64_t batch_size) const override {
    const auto view = [&] { return torch::randn({batch_size, 3, image_size_, image_size_}); };
    return {view(), torch::zeros({batch_size}, torch::kLong), {view()}};
  }

  torch::Tensor Logits(const torch::Tensor& inputs) override {
    return head_(trunk_->Logits(inputs));
  }

  // NT-Xent: each view must pick out the other among all the rest.
  torch::Tensor Loss(const Batch& batch) override {
    constexpr double kTemperature = 0.1;
    const int64_t images = batch.inputs.size(0);
    torch::Tensor points =
        Logits(torch::cat({batch.inputs, batch.more_inputs.front()})).to(torch::kFloat);
    points = points / points.norm(2, 1, /*keepdim=*/true).clamp_min(1e-12);
    const torch::Tensor likeness = (points.mm(points.t()) / kTemperature).fill_diagonal_(-INFINITY);
    return torch::cross_entropy_loss(
        likeness, torch::arange(2 * images, batch.targets.options()).roll(images));
  }

 private:
  int64_t image_size_;
  std::shared_ptr<Network> trunk_;
  Stack head_;
};

}  // namespace

std::shared_ptr<Network> MakeSimClr(const Shape& shape) { return std::make_shared<SimClr>(shape); }

}  // namespace autotune::models
