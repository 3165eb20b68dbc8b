#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "search/domain/config.h"
#include "search/domain/measurement.h"
#include "search/policy/confirmation.h"
#include "search/policy/planner.h"

namespace autotune {

enum class Stopped : uint8_t { kConverged, kBudget, kMaxProbes, kExhausted, kInterrupted };

std::string_view ToString(Stopped stopped);
std::optional<Stopped> ParseStopped(std::string_view text);

// The surrogate's estimate of what one change from the baseline is worth.
struct Effect {
  Config change;
  double ratio = 1;
};

// A finalist that looked faster than the baseline, or as fast, and could not be shown to be.
struct Challenger {
  Measurement result;
  Speedup speedup;
};

// A config that is faster than the best, and changes the training in ways that were not allowed.
struct Offer {
  std::vector<std::string> changes;
  Measurement result;
  Speedup speedup;  // Over the baseline. It has no interval if it was timed only once.
};

struct Recommendation {
  std::optional<Measurement> best;
  std::optional<Measurement> baseline;  // It may have failed.
  std::optional<Speedup> speedup;       // None where the baseline is the best, or nothing is known.
  bool confirmed = false;
  size_t rounds = 0;
  std::optional<Challenger> challenger;
  // Where the best changes the global batch or the precision: the best that changes neither.
  std::optional<Measurement> best_unchanged;
  bool best_unchanged_confirmed = false;
  std::vector<Effect> effects;  // Largest first.

  std::vector<Measurement> probes;
  std::vector<Measurement> confirmation_runs;
  Stopped stopped = Stopped::kInterrupted;
  std::optional<double> leave_one_out_error;
  double round_seconds = 0;  // What one round of the best and the baseline costs.

  // The probes, with the confirmation's figures for those that were timed again: they were likely
  // lucky the first time.
  std::vector<Measurement> Figures() const;
};

// Goes from the baseline to the best a group of related knobs at a time.
std::vector<Effect> ExplainGain(const Config& baseline, const Config& best,
                                const Surrogates& surrogates);

}  // namespace autotune
