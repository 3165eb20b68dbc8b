#pragma once

#include <array>
#include <cstdint>

namespace autotune {

// What the surrogate fits. The first four add up to a step.
enum Quantity : uint8_t { kWork, kSync, kUpdate, kInput, kMemory, kQuantities };

// A number for each quantity, on the scale of its logarithm.
using PerQuantity = std::array<double, kQuantities>;

}  // namespace autotune
