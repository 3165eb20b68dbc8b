#pragma once

#include "probes/worker/request.h"

namespace autotune::worker {

// What autotune cannot know without libtorch: its version, the GPUs that it can use, the models.
WorkerDescription Describe();

}  // namespace autotune::worker
