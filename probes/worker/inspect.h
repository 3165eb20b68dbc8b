#pragma once

#include "probes/worker/request.h"

namespace autotune::worker {

// What the request's data folder and model file hold, or else `error` with why they cannot be used.
Inspection Inspect(const Request& request);

}  // namespace autotune::worker
