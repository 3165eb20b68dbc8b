#pragma once

#include "probes/worker/reporter.h"
#include "probes/worker/request.h"

namespace autotune::worker {

// Trains and reports every step, trial after trial, until told to stop. A failure is reported too.
// Returns the process's exit status.
int Train(const Request& request, Reporter& reporter);

}  // namespace autotune::worker
