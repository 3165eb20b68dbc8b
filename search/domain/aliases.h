#pragma once

#include <string>
#include <string_view>

namespace autotune {

// What scripts, trackers and forums call the knobs and their values.

// The knob that a name such as "num_workers" or "batchSize" stands for. It is "" for any other.
std::string KnobCalled(std::string_view name);

// "bf16" for "bfloat16", and so on. Any other text comes back as it is.
std::string UsualPrecision(std::string_view text);

}  // namespace autotune
