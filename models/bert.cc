#include "models/architectures.h"
#include "models/transformer.h"

namespace autotune::models {
namespace {

constexpr double kBertDropout = 0.1;

torch::nn::LayerNorm BertNorm(int64_t hidden) { return Norm(hidden, 1e-12); }

class BertLayerImpl : public torch::nn::Module {
 public:
  explicit BertLayerImpl(const BertSize& size)
      : heads_(size.heads),
        query_(register_module("query", Dense(size.hidden, size.hidden))),
        key_(register_module("key", Dense(size.hidden, size.hidden))),
        value_(register_module("value", Dense(size.hidden, size.hidden))),
        merge_(register_module("merge", Dense(size.hidden, size.hidden))),
        attention_norm_(register_module("attention_norm", BertNorm(size.hidden))),
        widen_(register_module("widen", Dense(size.hidden, 4 * size.hidden))),
        narrow_(register_module("narrow", Dense(4 * size.hidden, size.hidden))),
        output_norm_(register_module("output_norm", BertNorm(size.hidden))) {}

  torch::Tensor forward(const torch::Tensor& x) {  // NOLINT(readability-identifier-naming)
    const auto by_head = [&](Dense& projection) {
      return projection(x).unflatten(-1, {heads_, -1}).transpose(1, 2);
    };
    const torch::Tensor context = torch::scaled_dot_product_attention(
        by_head(query_), by_head(key_), by_head(value_), {}, is_training() ? kBertDropout : 0.0);
    const torch::Tensor y = attention_norm_(x + Drop(merge_(context.transpose(1, 2).flatten(2))));
    return output_norm_(y + Drop(narrow_(torch::gelu(widen_(y)))));
  }

 private:
  torch::Tensor Drop(const torch::Tensor& x) const {
    return torch::dropout(x, kBertDropout, is_training());
  }

  int64_t heads_;
  Dense query_, key_, value_, merge_;
  torch::nn::LayerNorm attention_norm_;
  Dense widen_, narrow_;
  torch::nn::LayerNorm output_norm_;
};
TORCH_MODULE(BertLayer);

// As in BertForMaskedLM: no pooler, logits at every position, the decoder tied to the embedding.
class MaskedBert : public Network {
 public:
  MaskedBert(const Shape& shape, const BertSize& size)
      : shape_(shape),
        words_(register_module("words", Table(shape.classes, size.hidden))),
        positions_(register_module("positions", Table(kBertPositions, size.hidden))),
        segments_(register_module("segments", Table(2, size.hidden))),
        embedding_norm_(register_module("embedding_norm", BertNorm(size.hidden))),
        encoder_(register_module("encoder", Stack())),
        transform_(register_module("transform", Dense(size.hidden, size.hidden))),
        transform_norm_(register_module("transform_norm", BertNorm(size.hidden))),
        decoder_bias_(register_parameter("decoder_bias", torch::zeros({shape.classes}))) {
    for (int i = 0; i < size.layers; ++i) encoder_->push_back(BertLayer(size));
  }

  Batch RandomBatch(int64_t batch_size) const override {
    constexpr int64_t kNoTarget = -100;  // cross_entropy_loss ignores it.
    constexpr int64_t kMaskEvery = 7;    // About 15%, and at least one token of every sequence.
    const torch::Tensor tokens =
        torch::randint(shape_.classes, {batch_size, shape_.seq_len}, torch::kLong);
    const torch::Tensor masked = torch::arange(shape_.seq_len).remainder(kMaskEvery).eq(0);
    return {tokens.masked_fill(masked, 0), tokens.masked_fill(~masked, kNoTarget)};
  }

  torch::Tensor Logits(const torch::Tensor& inputs) override {
    torch::Tensor x = words_(inputs) + segments_(torch::zeros_like(inputs)) +
                      positions_(torch::arange(inputs.size(1), inputs.options()));
    x = encoder_(torch::dropout(embedding_norm_(x), kBertDropout, is_training()));
    return torch::linear(transform_norm_(torch::gelu(transform_(x))), words_->weight,
                         decoder_bias_);
  }

 private:
  Shape shape_;
  torch::nn::Embedding words_, positions_, segments_;
  torch::nn::LayerNorm embedding_norm_;
  Stack encoder_;
  Dense transform_;
  torch::nn::LayerNorm transform_norm_;
  torch::Tensor decoder_bias_;
};

}  // namespace

std::shared_ptr<Network> MakeMaskedBert(const Shape& shape, const BertSize& size) {
  return std::make_shared<MaskedBert>(shape, size);
}

}  // namespace autotune::models
