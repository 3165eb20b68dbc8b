#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "search/domain/measurement.h"
#include "search/policy/recommendation.h"
#include "tuner/findings/evidence.h"
#include "tuner/tuning/trial_runner.h"

namespace autotune {

// It gives a probe of a config with some changes, or nothing if they cannot be made.
using TryChanges = std::function<std::optional<Measurement>(const Config&, const Config& changes)>;
// It gives the seconds that are left, once a budget that may grow has room for these.
using MakeRoom = std::function<double(double seconds)>;

// Tries the best config with each candidate, a change of the training that was not allowed, and
// with all of those that pay. What is clearly faster is timed again beside the baseline, if there
// is time. The fastest offer comes first.
std::vector<Offer> MeasureOffers(const Evidence& evidence, const std::vector<Config>& candidates,
                                 const TryChanges& try_changes, TrialRunner& runner,
                                 const MakeRoom& make_room);

}  // namespace autotune
