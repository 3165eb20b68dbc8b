#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "probes/system/hardware/hardware.h"
#include "search/domain/gpu_report.h"

namespace autotune {

// Which of the granted GPUs a job should use, and which it did use.

// True if other work holds a good part of it, and one of the others has clearly more room.
bool IsTaken(const Gpu& gpu, const std::vector<Gpu>& all);

// The same GPUs, with the `count` that have most room in front. Their order is otherwise kept.
std::vector<Gpu> IdleFirst(std::vector<Gpu> gpus, size_t count);

// For a command that was seen to use only the GPUs at these places of its list. One that takes the
// first few can be given others in front. One that names its own must find them where they were.
std::vector<Gpu> ArrangedFor(const std::vector<Gpu>& gpus, const std::vector<int64_t>& places);

// Where the reported GPU is among those that the rank was shown; nothing if it is not there.
std::optional<size_t> PlaceOf(const GpuReport& report, const std::vector<Gpu>& shown);

// The GPU as NVML has it, and what NVML did not tell as the rank has it.
Gpu GpuOf(const GpuReport& report, const std::vector<Gpu>& shown);

// What the ranks hold on their fullest GPU outside their allocator: CUDA's context, and NCCL's
// buffers. It is what was free before they started, less what the allocator can have.
double ContextBytes(const std::vector<Gpu>& shown, const std::vector<GpuReport>& reports);

}  // namespace autotune
