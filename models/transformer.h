#pragma once

#include <torch/nn/modules/embedding.h>
#include <torch/nn/modules/normalization.h>

#include "models/layers.h"

namespace autotune::models {

struct TransformerOptions {
  int layers = 12;
  int64_t hidden = 768;
  int64_t heads = 12;
  double epsilon = 1e-5;
  double dropout = 0;
  bool causal = false;
  const char* gelu = "none";  // Or "tanh", the approximation.
};

// Blocks that normalise before attention and before their dense layers, and a last normalisation.
Stack PreNormTransformer(const TransformerOptions& options);

torch::nn::LayerNorm Norm(int64_t hidden, double epsilon);
torch::nn::Embedding Table(int64_t rows, int64_t hidden);

}  // namespace autotune::models
