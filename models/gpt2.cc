#include "models/architectures.h"
#include "models/transformer.h"

namespace autotune::models {
namespace {

constexpr TransformerOptions kGpt2{.dropout = 0.1, .causal = true, .gelu = "tanh"};

// As in GPT2LMHeadModel: the decoder is tied to the embedding.
class Gpt2 : public Network {
 public:
  explicit Gpt2(const Shape& shape)
      : shape_(shape),
        words_(register_module("words", Table(shape.classes, kGpt2.hidden))),
        positions_(register_module("positions", Table(kGpt2Positions, kGpt2.hidden))),
        decoder_(register_module("decoder", PreNormTransformer(kGpt2))) {}

  Batch RandomBatch(int64_t batch_size) const override {
    const torch::Tensor tokens =
        torch::randint(shape_.classes, {batch_size, shape_.seq_len + 1}, torch::kLong);
    return {tokens.slice(1, 0, -1).contiguous(), tokens.slice(1, 1).contiguous()};
  }

  torch::Tensor Logits(const torch::Tensor& inputs) override {
    const torch::Tensor x =
        words_(inputs) + positions_(torch::arange(inputs.size(1), inputs.options()));
    return torch::linear(decoder_(torch::dropout(x, kGpt2.dropout, is_training())), words_->weight);
  }

 private:
  Shape shape_;
  torch::nn::Embedding words_, positions_;
  Stack decoder_;
};

}  // namespace

std::shared_ptr<Network> MakeGpt2(const Shape& shape) { return std::make_shared<Gpt2>(shape); }

}  // namespace autotune::models
