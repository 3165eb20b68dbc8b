#pragma once

#include <memory>
#include <optional>

#include "probes/ranks/running_workload.h"
#include "probes/workloads/job.h"
#include "search/domain/measurement.h"
#include "tuner/tuning/observer.h"

namespace autotune {

struct FirstRun {
  // As a probe of the new baseline. It is absent if the run was interrupted, or the baseline is now
  // another command.
  std::optional<Measurement> probe;
  std::unique_ptr<RunningWorkload> running;  // It may still hold the run's processes.
};

// Runs the workload once as it is today, and poses the job's problem again with what that showed:
// the threads that it takes, the size of its data, the factors of its batch.
FirstRun MakeFirstRun(Job& job, double seconds_allowed, TuningObserver& observer);

}  // namespace autotune
