#include "probes/worker/gpu_memory.h"

#include <ATen/DeviceAccelerator.h>

namespace autotune::worker {
namespace {

constexpr auto kAllPools = static_cast<size_t>(c10::CachingAllocator::StatType::AGGREGATE);

}  // namespace

void ForgetPeak(c10::Device device) {
  at::accelerator::emptyCache();
  at::accelerator::resetPeakStats(device.index());
  at::accelerator::resetAccumulatedStats(device.index());
}

int64_t PeakAllocatedBytes(c10::Device device) {
  return at::accelerator::getDeviceStats(device.index()).allocated_bytes[kAllPools].peak;
}

protocol::Device DescribeGpu(c10::Device device) {
  const auto statistics = at::accelerator::getDeviceStats(device.index());
  const auto [free, total] = at::accelerator::getMemoryInfo(device.index());
  const auto reserved = static_cast<double>(statistics.reserved_bytes[kAllPools].current);
  return {{.index = static_cast<uint8_t>(device.index()),
           .total_bytes = static_cast<double>(total),
           .capacity_bytes = static_cast<double>(free) + reserved,
           .allocator_retries = statistics.num_alloc_retries}};
}

}  // namespace autotune::worker
