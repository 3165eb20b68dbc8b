#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>

#include "search/domain/liveness.h"
#include "search/domain/objective.h"
#include "search/policy/confirmation.h"
#include "search/space/baseline.h"

namespace autotune {

struct SearchOptions {
  std::optional<double> budget_seconds;  // Confirmation included.
  std::optional<size_t> max_probes;      // Distinct configs.
  Objective objective;
  std::optional<Baseline> baseline;
  // A config gives the same figure each time, as a table's row does. Then no figure is doubted, and
  // nothing is timed again. The policy is otherwise the same.
  bool has_exact_figures = false;
  std::optional<size_t> rounds;  // Of confirmation; by default until the winner is known.
  // The longest that one run is watched for what is rare, if time is left. It is 0 for a workload
  // whose steps are all alike.
  double watch_seconds = 0;
  uint64_t seed = 0;
  // The user set no budget, so a gain that the rounds leave in doubt may get as long again.
  bool may_extend_budget = false;
  Liveness liveness;
  // What won for this workload on other hardware. It need not be of this space.
  std::optional<Config> best_elsewhere;

  double budget() const { return budget_seconds.value_or(std::numeric_limits<double>::infinity()); }

  // After how long a probe is taken to hang.
  double Patience(double expected_seconds) const {
    return std::max(5 * expected_seconds, budget() / 10);
  }
};

}  // namespace autotune
