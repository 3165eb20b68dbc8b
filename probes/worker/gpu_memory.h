#pragma once

#include <c10/core/Device.h>

#include <cstdint>

#include "probes/steps/protocol.h"

namespace autotune::worker {

// Gives the allocator's cache back, and starts its peak and its count of retries anew.
void ForgetPeak(c10::Device device);

int64_t PeakAllocatedBytes(c10::Device device);

protocol::Device DescribeGpu(c10::Device device);

}  // namespace autotune::worker
