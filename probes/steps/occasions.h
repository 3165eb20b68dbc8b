#pragma once

#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "probes/steps/protocol.h"
#include "search/domain/measurement.h"

namespace autotune {

// What a run does beside its steps: evaluating, saving, compiling and changing the epoch.
struct Occasions {
  // What recurs, at the rate at which it recurs, under its field of a Measurement.
  std::vector<std::pair<std::optional<double> Measurement::*, double>> seconds_per_step;
  double once_seconds = 0;
  // A look must be this long to find the rates that were counted and not declared.
  double longest_period_seconds = 0;
  std::string evaluation_place;  // Where the script says how often it evaluates.
};

// `steady` describes the ordinary steps. What the others take beyond that is booked here.
Occasions BookOccasions(std::span<const protocol::Step> steps, const std::vector<bool>& is_ordinary,
                        const Measurement& steady, const Observed& seen);

// True if something has happened that more steps would show to recur, or not to.
bool MayRecurSoon(std::span<const protocol::Step> steps, const Observed& seen);

// The time that a step took, with its pauses as far as they ran.
double SecondsWithPauses(const protocol::Step& step);
protocol::Step WithoutCompiling(protocol::Step step);

}  // namespace autotune
