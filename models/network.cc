#include "models/network.h"

namespace autotune::models {

torch::Tensor Network::Loss(const Batch& batch) {
  const torch::Tensor logits = Logits(batch.inputs);
  return torch::cross_entropy_loss(logits.flatten(0, -2), batch.targets.flatten());
}

Batch ImageClassifier::RandomBatch(int64_t batch_size) const {
  return {torch::randn({batch_size, 3, shape_.image_size, shape_.image_size}),
          torch::randint(shape_.classes, {batch_size}, torch::kLong)};
}

}  // namespace autotune::models
