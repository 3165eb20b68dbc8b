#pragma once

#include "probes/worker/reporter.h"
#include "probes/worker/request.h"

namespace autotune::worker {

// Sums a buffer over the replicas until told to stop, and reports each round as a step whose
// samples are its bytes. Throws if a sum is wrong.
void RunAllReduces(const Request& request, Reporter& reporter);

}  // namespace autotune::worker
