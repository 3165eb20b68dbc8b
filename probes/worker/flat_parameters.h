#pragma once

#include <ATen/core/Tensor.h>

#include <vector>

namespace autotune::worker {

// One buffer of weights and one of gradients, so that a collective moves them in one call.
struct FlatParameters {
  at::Tensor weights;
  at::Tensor gradients;
};

// Turns the parameters and their gradients into views of new flat buffers, keeping their memory
// layout. The buffers are padded to divide evenly into `slices`.
FlatParameters Flatten(const std::vector<at::Tensor>& parameters, int64_t slices);

// Views of `weights` whose .grad() are views of `gradients`, for an optimizer. They are short, as
// an optimizer's temporaries are as large as the tensor that it updates.
std::vector<at::Tensor> OptimizerViews(const at::Tensor& weights, const at::Tensor& gradients);

}  // namespace autotune::worker
