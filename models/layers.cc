#include "models/layers.h"

#include <algorithm>
#include <cmath>

namespace autotune::models {

torch::Tensor RandomWeights(torch::IntArrayRef sizes, double deviation) {
  constexpr int64_t kBlock = 262139;  // Prime, so that no two rows of a matrix line up.
  torch::Tensor weights = torch::empty(sizes);
  const torch::Tensor block = torch::randn({std::min(kBlock, weights.numel())}) * deviation;
  for (const torch::Tensor& part : weights.view(-1).split(kBlock)) {
    part.copy_(block.narrow(0, 0, part.numel()));
  }
  return weights;
}

DenseImpl::DenseImpl(int64_t inputs, int64_t outputs, bool bias)
    : weight_(register_parameter(
          "weight",
          RandomWeights({outputs, inputs}, 1 / std::sqrt(3.0 * static_cast<double>(inputs))))),
      bias_(bias ? register_parameter("bias", torch::zeros({outputs})) : torch::Tensor()) {}

torch::Tensor DenseImpl::forward(const torch::Tensor& x) {
  return torch::linear(x, weight_, bias_);
}

torch::nn::Conv2d Conv(int64_t inputs, int64_t outputs, const ConvOptions& options) {
  const int64_t width = options.kernel_width.value_or(options.kernel);
  torch::nn::Conv2d conv(
      torch::nn::Conv2dOptions(inputs, outputs, {options.kernel, width})
          .stride(options.stride)
          .padding(torch::ExpandingArray<2>(
              {options.padding.value_or(options.kernel / 2), options.padding.value_or(width / 2)}))
          .groups(options.groups)
          .bias(options.bias));
  // libtorch draws weights of variance 1 / (3 fan-in); He's is 2 / fan-in.
  const torch::NoGradGuard no_grad;
  conv->weight.mul_(std::sqrt(6.0));
  return conv;
}

}  // namespace autotune::models
