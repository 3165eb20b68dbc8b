#include "search/domain/parallelism.h"

#include <algorithm>

namespace autotune {

int64_t GlobalBatch(const Config& config) {
  return Count(config, knob::kBatchSize) * Count(config, knob::kAccumulation) *
         Count(config, knob::kReplicas);
}

int64_t DevicesUsed(const Config& config) {
  int64_t devices = Count(config, knob::kReplicas);
  for (const KnobName knob : {knob::kTensorParallel, knob::kPipelineParallel}) {
    devices *= std::clamp<int64_t>(Count(config, knob), 1, 1 << 20);
  }
  return devices;
}

int64_t PerNode(int64_t count, const Config& config) {
  const int64_t nodes = Count(config, knob::kNodes);
  return (count + nodes - 1) / nodes;
}

bool BatchLimits::Allow(int64_t total) const {
  return total == global_batch.value_or(total) && total <= max_global_batch.value_or(total);
}

int64_t RanksPerNode(const Config& config) { return PerNode(DevicesUsed(config), config); }

}  // namespace autotune
