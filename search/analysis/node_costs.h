#pragma once

#include <cstdint>
#include <vector>

#include "search/domain/config.h"
#include "search/domain/knob_names.h"
#include "search/domain/measurement.h"
#include "search/domain/objective.h"

namespace autotune {

// The best that was seen on one count of nodes.
struct NodeCost {
  Config config;
  double samples_per_second = 0;
  double speedup = 1;       // Over the first row.
  double efficiency = 1;    // The share of the ideal rate.
  double device_hours = 0;  // For a million samples.

  int64_t nodes() const { return Count(config, knob::kNodes); }
};

// A row for each count, rising; empty unless there are several. `best` stands for its own count.
std::vector<NodeCost> CostsByNodes(const std::vector<Measurement>& results, const Measurement* best,
                                   const Objective& objective);

}  // namespace autotune
