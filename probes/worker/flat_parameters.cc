#include "probes/worker/flat_parameters.h"

#include <torch/types.h>
#include <torch/utils.h>

#include <algorithm>

namespace autotune::worker {
namespace {

int64_t RoundUp(int64_t count, int64_t unit) { return (count + unit - 1) / unit * unit; }

}  // namespace

FlatParameters Flatten(const std::vector<at::Tensor>& parameters, int64_t slices) {
  constexpr int64_t kAlignment = 64;  // Elements. Vectorised kernels want aligned tensors.
  const torch::NoGradGuard no_grad;
  int64_t total = 0;
  for (const at::Tensor& parameter : parameters) total += RoundUp(parameter.numel(), kAlignment);
  total = RoundUp(total, slices * kAlignment);

  const at::TensorOptions options = parameters.front().options();
  FlatParameters flat{at::zeros({total}, options), at::zeros({total}, options)};
  int64_t offset = 0;
  for (const at::Tensor& parameter : parameters) {
    const auto view = [&](const at::Tensor& buffer) {
      return buffer.as_strided(parameter.sizes(), parameter.strides(), offset);
    };
    parameter.set_data(view(flat.weights).copy_(parameter));
    parameter.mutable_grad() = view(flat.gradients);
    offset += RoundUp(parameter.numel(), kAlignment);
  }
  return flat;
}

std::vector<at::Tensor> OptimizerViews(const at::Tensor& weights, const at::Tensor& gradients) {
  constexpr int64_t kLength = int64_t{1} << 20;
  std::vector<at::Tensor> views;
  for (int64_t offset = 0; offset < weights.numel(); offset += kLength) {
    const int64_t length = std::min(kLength, weights.numel() - offset);
    views.push_back(weights.narrow(0, offset, length).detach());
    views.back().mutable_grad() = gradients.narrow(0, offset, length);
  }
  return views;
}

}  // namespace autotune::worker
