#pragma once

#include <cstdint>
#include <optional>

#include "search/domain/config.h"

namespace autotune {

// How a config divides the work among micro-steps, replicas and nodes.

// batch_size x accumulation x replicas
int64_t GlobalBatch(const Config& config);

// A replica spans several devices under tensor_parallel or pipeline_parallel.
int64_t DevicesUsed(const Config& config);

// The fullest node's share of so many replicas or devices.
int64_t PerNode(int64_t count, const Config& config);

// The limits that the user set on the global batch.
struct BatchLimits {
  std::optional<int64_t> global_batch;
  std::optional<int64_t> max_global_batch;

  bool Allow(int64_t total) const;
  std::optional<int64_t> Most() const { return global_batch ? global_batch : max_global_batch; }
};

// A replica has a rank for each device that it spans.
int64_t RanksPerNode(const Config& config);

}  // namespace autotune
