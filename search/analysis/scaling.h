#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "search/analysis/node_costs.h"
#include "search/domain/config.h"
#include "search/domain/knob_names.h"
#include "search/domain/measurement.h"

namespace autotune {

struct ScalingRow {
  Config config;
  double samples_per_second = 0;
  bool measured = true;  // Otherwise it is the surrogate's estimate.
  double speedup = 1;
  double efficiency = 1;  // The speedup for each replica.

  int64_t replicas() const { return Count(config, knob::kReplicas); }
};

// The first two tables start with one replica and have more after it, or are empty.
struct Scaling {
  std::vector<ScalingRow> weak;    // The same batch on each replica.
  std::vector<ScalingRow> strong;  // The same global batch.
  std::vector<NodeCost> nodes;     // Not of one config: the best on each count.

  bool empty() const { return weak.empty() && strong.empty() && nodes.empty(); }
};

// The config whose scaling matters: `preferred` if it has several replicas, else the fastest of
// those with the most. Nothing if no result has several.
std::optional<Config> ScalingReference(const std::vector<Measurement>& results,
                                       const Measurement* preferred);

// The configs with one replica that the tables need and the results lack.
std::vector<Config> MissingSingles(const std::vector<Measurement>& results,
                                   const Config& reference);

// From the results that differ from `reference` only in how the work is divided.
void AddReplicaTables(const std::vector<Measurement>& results, const Config& reference,
                      Scaling& scaling);

}  // namespace autotune
