#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "probes/system/hardware/hardware.h"

namespace autotune {

// Fills in the driver and the GPUs that CUDA_VISIBLE_DEVICES grants, in its order, through NVML.
// The library is loaded at run time; without it there are no GPUs.
void DetectGpus(Hardware& hardware);

// What the driver does not report is absent.
struct GpuHealth {
  std::optional<size_t> tenants;  // Processes that compute on it.
  bool reports_throttling = false;
  std::set<std::string>
      throttled_by;  // A power cap is the normal state of a busy GPU, and no cause.
  std::optional<uint64_t> uncorrected_errors;
};

// One for each.
std::vector<GpuHealth> ReadGpuHealth(const std::vector<Gpu>& gpus);

}  // namespace autotune
