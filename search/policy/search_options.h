#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>

#include "search/domain/efficiency.h"
#include "search/domain/parallelism.h"
#include "search/policy/confirmation.h"
#include "search/space/baseline.h"

namespace autotune {

struct SearchOptions {
  std::optional<double> budget_seconds;  // Confirmation included.
  std::optional<size_t> max_probes;      // Distinct configs.
  std::optional<double> usable_bytes;    // The memory limit less the headroom.
  std::optional<Baseline> baseline;
  BatchLimits observed_limits;  // On the global batch that a command is seen to use.
  // False in a replay: a row's one measurement is the truth, and the fastest probed wins.
  bool confirm = true;
  std::optional<size_t> rounds;  // Of confirmation; by default as many as the budget has room for.
  uint64_t seed = 0;
  std::optional<double> min_efficiency;  // The share of its ideal rate that a winner must reach.
  Charge charge = Charge::kDevices;

  double budget() const { return budget_seconds.value_or(std::numeric_limits<double>::infinity()); }
  // After how long a probe is taken to hang.
  double Patience(double expected_seconds) const {
    return std::max(5 * expected_seconds, budget() / 10);
  }
  // An assumed baseline must leave time for the rounds of itself and a rival, and as much to
  // search.
  double PlannedBaselineSeconds() const { return budget() / (4 * kLeastRounds); }
  // One that costs somewhat more than was foreseen is still used.
  double LongestBaselineSeconds() const { return 1.3 * PlannedBaselineSeconds(); }
};

}  // namespace autotune
