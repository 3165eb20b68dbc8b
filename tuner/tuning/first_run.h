#pragma once

#include <optional>

#include "probes/workloads/job.h"
#include "search/domain/measurement.h"
#include "tuner/tuning/observer.h"

namespace autotune {

// Runs the workload once as it is today, and poses the job's problem again with what that showed:
// the threads that it takes, the size of its data, the factors of its batch. It gives that run as a
// probe of the new baseline, or nothing if it was interrupted or the baseline is now another
// command.
std::optional<Measurement> MakeFirstRun(Job& job, double seconds_allowed, TuningObserver& observer);

}  // namespace autotune
