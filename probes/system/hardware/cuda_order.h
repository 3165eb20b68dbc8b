#pragma once

#include <optional>
#include <string>
#include <vector>

namespace autotune {

// The UUIDs of the GPUs that a CUDA program started from here would see, in its order and as in
// "GPU-8932f937-d72c-4106-c12f-20bd9faed9f6". Nothing if the driver's library does not say.
std::optional<std::vector<std::string>> UuidsInCudaOrder();

}  // namespace autotune
