#pragma once

#include "probes/hardware/hardware.h"

namespace autotune {

// Fills in the driver and the GPUs that CUDA_VISIBLE_DEVICES grants, in its order, through NVML.
// The library is loaded at run time; without it there are no GPUs.
void DetectGpus(Hardware& hardware);

}  // namespace autotune
