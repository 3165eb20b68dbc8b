#pragma once

#include <nlohmann/json.hpp>

#include "probes/worker/request.h"

namespace autotune::worker {

// What the request's data folder and model file hold, or else `error` with why they cannot be used.
nlohmann::json Inspect(const Request& request);

}  // namespace autotune::worker
