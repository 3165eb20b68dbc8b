#pragma once

#include <optional>

namespace autotune {

// How many of the CPUs that this process may run on are idle, over a quarter of a second.
std::optional<double> IdleCpus();

}  // namespace autotune
