#include <string>
#include <vector>

#include "models/architectures.h"
#include "models/layers.h"

namespace autotune::models {
namespace {

// Runs its branches on the same input, and joins their channels.
class BranchesImpl : public torch::nn::Module {
 public:
  explicit BranchesImpl(std::vector<Stack> branches) : branches_(std::move(branches)) {
    for (size_t i = 0; i < branches_.size(); ++i) register_module(std::to_string(i), branches_[i]);
  }

  torch::Tensor forward(const torch::Tensor& x) {  // NOLINT(readability-identifier-naming)
    std::vector<torch::Tensor> outputs;
    outputs.reserve(branches_.size());
    for (Stack& branch : branches_) outputs.push_back(branch(x));
    return torch::cat(outputs, 1);
  }

 private:
  std::vector<Stack> branches_;
};
TORCH_MODULE(Branches);

struct Filter {
  int64_t outputs;
  int64_t height = 1;
  int64_t width = height;
  int64_t stride = 1;
  bool padded = stride == 1;
};

// Convolutions, each with BatchNorm and ReLU, after whatever `chain` holds.
Stack Filters(int64_t inputs, const std::vector<Filter>& filters, Stack chain = Stack()) {
  for (const Filter& filter : filters) {
    chain->push_back(Conv(inputs, filter.outputs,
                          {.kernel = filter.height,
                           .stride = filter.stride,
                           .padding = filter.padded ? std::nullopt : std::optional<int64_t>(0),
                           .kernel_width = filter.width}));
    chain->push_back(
        torch::nn::BatchNorm2d(torch::nn::BatchNorm2dOptions(filter.outputs).eps(1e-3)));
    chain->push_back(torch::nn::ReLU(/*inplace=*/true));
    inputs = filter.outputs;
  }
  return chain;
}

Stack Halving() { return Stack(torch::nn::MaxPool2d(torch::nn::MaxPool2dOptions(3).stride(2))); }

Stack Averaged(int64_t inputs, int64_t outputs) {
  return Filters(inputs, {{outputs}},
                 Stack(torch::nn::AvgPool2d(torch::nn::AvgPool2dOptions(3).stride(1).padding(1))));
}

Branches SideBySide(std::vector<Stack> branches) { return Branches(std::move(branches)); }

// The blocks are named after the size of their feature maps for an image of 299 pixels.
Branches Block35(int64_t inputs, int64_t pooled) {
  return SideBySide({Filters(inputs, {{64}}), Filters(inputs, {{48}, {64, 5}}),
                     Filters(inputs, {{64}, {96, 3}, {96, 3}}), Averaged(inputs, pooled)});
}

Branches Block17(int64_t inner) {
  constexpr int64_t kInputs = 768;
  return SideBySide(
      {Filters(kInputs, {{192}}), Filters(kInputs, {{inner}, {inner, 1, 7}, {192, 7, 1}}),
       Filters(kInputs, {{inner}, {inner, 7, 1}, {inner, 1, 7}, {inner, 7, 1}, {192, 1, 7}}),
       Averaged(kInputs, 192)});
}

Branches Block8(int64_t inputs) {
  const auto forked = [](Stack stem) {
    stem->push_back(SideBySide({Filters(384, {{384, 1, 3}}), Filters(384, {{384, 3, 1}})}));
    return stem;
  };
  return SideBySide({Filters(inputs, {{320}}), forked(Filters(inputs, {{384}})),
                     forked(Filters(inputs, {{448}, {384, 3}})), Averaged(inputs, 192)});
}

// Without the auxiliary head.
class InceptionV3 : public ImageClassifier {
 public:
  explicit InceptionV3(const Shape& shape) : ImageClassifier(shape) {
    features_ = register_module(
        "features",
        Stack(Filters(3, {{32, 3, 3, 2}, {32, 3, 3, 1, false}, {64, 3}}), Halving(),
              Filters(64, {{80}, {192, 3, 3, 1, false}}), Halving(), Block35(192, 32),
              Block35(256, 64), Block35(288, 64),
              SideBySide({Filters(288, {{384, 3, 3, 2}}),
                          Filters(288, {{64}, {96, 3}, {96, 3, 3, 2}}), Halving()}),
              Block17(128), Block17(160), Block17(160), Block17(192),
              SideBySide({Filters(768, {{192}, {320, 3, 3, 2}}),
                          Filters(768, {{192}, {192, 1, 7}, {192, 7, 1}, {192, 3, 3, 2}}),
                          Halving()}),
              Block8(1280), Block8(2048)));
    head_ = register_module("head", Stack(torch::nn::Dropout(), Dense(2048, shape.classes)));
  }

  torch::Tensor Logits(const torch::Tensor& inputs) override {
    return head_(torch::adaptive_avg_pool2d(features_(inputs), {1, 1}).flatten(1));
  }

 private:
  Stack features_{nullptr};
  Stack head_{nullptr};
};

}  // namespace

std::shared_ptr<Network> MakeInceptionV3(const Shape& shape) {
  return std::make_shared<InceptionV3>(shape);
}

}  // namespace autotune::models
