#pragma once

#include "probes/worker/reporter.h"
#include "probes/worker/request.h"

namespace autotune::worker {

// Trains on synthetic data and reports every step, until told to stop. A failure is reported too.
// Returns the process's exit status.
int Train(const Request& request, Reporter& reporter);

}  // namespace autotune::worker
