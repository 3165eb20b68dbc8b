#include "models/transformer.h"

namespace autotune::models {
namespace {

class PreNormBlockImpl : public torch::nn::Module {
 public:
  explicit PreNormBlockImpl(const TransformerOptions& options)
      : options_(options),
        first_norm_(register_module("first_norm", Norm(options.hidden, options.epsilon))),
        project_(register_module("project", Dense(options.hidden, 3 * options.hidden))),
        merge_(register_module("merge", Dense(options.hidden, options.hidden))),
        second_norm_(register_module("second_norm", Norm(options.hidden, options.epsilon))),
        widen_(register_module("widen", Dense(options.hidden, 4 * options.hidden))),
        narrow_(register_module("narrow", Dense(4 * options.hidden, options.hidden))) {}

  torch::Tensor forward(const torch::Tensor& x) {  // NOLINT(readability-identifier-naming)
    const double dropout = is_training() ? options_.dropout : 0;
    // Queries, keys and values, each as [batch, head, position, channel].
    const auto parts =
        project_(first_norm_(x)).unflatten(-1, {3, options_.heads, -1}).transpose(1, 3).unbind(2);
    const torch::Tensor context = torch::scaled_dot_product_attention(parts[0], parts[1], parts[2],
                                                                      {}, dropout, options_.causal);
    const torch::Tensor y =
        x + torch::dropout(merge_(context.transpose(1, 2).flatten(2)), dropout, true);
    return y + torch::dropout(narrow_(torch::gelu(widen_(second_norm_(y)), options_.gelu)), dropout,
                              true);
  }

 private:
  TransformerOptions options_;
  torch::nn::LayerNorm first_norm_;
  Dense project_, merge_;
  torch::nn::LayerNorm second_norm_;
  Dense widen_, narrow_;
};
TORCH_MODULE(PreNormBlock);

}  // namespace

Stack PreNormTransformer(const TransformerOptions& options) {
  Stack blocks;
  for (int i = 0; i < options.layers; ++i) blocks->push_back(PreNormBlock(options));
  blocks->push_back(Norm(options.hidden, options.epsilon));
  return blocks;
}

torch::nn::LayerNorm Norm(int64_t hidden, double epsilon) {
  return torch::nn::LayerNorm(torch::nn::LayerNormOptions({hidden}).eps(epsilon));
}

torch::nn::Embedding Table(int64_t rows, int64_t hidden) {
  return torch::nn::Embedding(
      torch::nn::EmbeddingOptions(rows, hidden)._weight(RandomWeights({rows, hidden}, 0.02)));
}

}  // namespace autotune::models
