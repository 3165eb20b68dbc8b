#pragma once

#include "probes/workloads/job_options.h"

namespace autotune {

// Builds the worker unless it is there, and shows the progress. Nothing else starts a build, so
// call it before a budget's clock starts and before the hosts of a cluster are called.
void ProvideWorker();

// The same, if the job trains a built-in model or a model file.
void ProvideWorkerFor(const JobOptions& job);

}  // namespace autotune
