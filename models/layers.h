#pragma once

#include <torch/nn/module.h>
#include <torch/nn/modules/activation.h>
#include <torch/nn/modules/batchnorm.h>
#include <torch/nn/modules/container/sequential.h>
#include <torch/nn/modules/conv.h>
#include <torch/nn/modules/dropout.h>
#include <torch/nn/modules/pooling.h>

#include <optional>

namespace autotune::models {

// Normal weights that repeat one random block. Drawing every number takes seconds for a large
// layer, in each probe, and the time of a step does not depend on their being independent.
torch::Tensor RandomWeights(torch::IntArrayRef sizes, double deviation);

// torch::nn::Linear, started from RandomWeights.
class DenseImpl : public torch::nn::Module {
 public:
  DenseImpl(int64_t inputs, int64_t outputs, bool bias = true);
  torch::Tensor forward(const torch::Tensor& x);  // NOLINT(readability-identifier-naming)

 private:
  torch::Tensor weight_;
  torch::Tensor bias_;
};
TORCH_MODULE(Dense);

// A Sequential that can stand inside another.
class StackImpl : public torch::nn::SequentialImpl {
 public:
  using SequentialImpl::SequentialImpl;
  // NOLINTNEXTLINE(readability-identifier-naming,bugprone-derived-method-shadowing-base-method)
  torch::Tensor forward(torch::Tensor x) { return SequentialImpl::forward(std::move(x)); }
};
TORCH_MODULE(Stack);

struct ConvOptions {
  int64_t kernel = 3;
  int64_t stride = 1;
  int64_t groups = 1;
  bool bias = false;
  std::optional<int64_t> padding;       // By default as much as keeps the image's size.
  std::optional<int64_t> kernel_width;  // By default it is square.
};

// With He initialisation.
torch::nn::Conv2d Conv(int64_t inputs, int64_t outputs, const ConvOptions& options = {});

}  // namespace autotune::models
