#pragma once

#include <nlohmann/json.hpp>

namespace autotune::worker {

// What autotune cannot know without libtorch: its version, the GPUs that it can use, the models.
nlohmann::json Describe();

}  // namespace autotune::worker
