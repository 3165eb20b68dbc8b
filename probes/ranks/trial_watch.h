#pragma once

#include <optional>

#include "probes/ranks/bound_trial.h"
#include "probes/ranks/running_workload.h"
#include "probes/ranks/started_ranks.h"
#include "search/domain/measurement.h"
#include "search/domain/trial.h"

namespace autotune {

// Watches the steps, memory and time of the ranks' present trial until there is a result. It gives
// nothing if the user interrupted.
std::optional<Measurement> WatchTrial(const Trial& trial, const BoundTrial& bound,
                                      const Supervision& supervision, StartedRanks& ranks);

}  // namespace autotune
