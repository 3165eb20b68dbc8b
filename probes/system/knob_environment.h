#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/environment.h"
#include "probes/system/hardware/hardware.h"

namespace autotune {

// The values of the `allocator` knob that can be used here.
std::vector<std::string> InstalledAllocators();

// The variables through which `threads` and `allocator` take effect.
EnvironmentChanges ThreadEnvironment(int64_t threads);
// What TensorFlow and JAX need besides.
EnvironmentChanges OtherThreadEnvironment(int64_t threads);
EnvironmentChanges AllocatorEnvironment(const std::string& allocator);

// CUDA_VISIBLE_DEVICES for the first `count` of the granted GPUs; nothing if they have no ids.
EnvironmentChanges GpuEnvironment(const std::vector<Gpu>& granted, size_t count);

// The variables of the present environment that change how fast a child trains.
EnvironmentChanges InheritedTuning();

}  // namespace autotune
