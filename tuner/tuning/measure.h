#pragma once

#include "probes/workloads/job.h"
#include "tuner/findings/evidence.h"
#include "tuner/tuning/observer.h"

namespace autotune {

// Times every config of the job's space so many times, taking turns. Throws InputError if the store
// cannot be written.
Evidence Measure(const Job& job, size_t rounds, double watch_seconds, TuningObserver& observer);

}  // namespace autotune
