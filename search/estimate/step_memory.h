#pragma once

#include <map>
#include <string>

#include "search/domain/config.h"
#include "search/domain/step_trace.h"

namespace autotune {

// A part of the peak that no trace has: DDP's buckets, or the layers that FSDP has gathered.
inline constexpr const char* kCollectivesRole = "collectives";

using BytesByRole = std::map<std::string, double>;

double TotalOf(const BytesByRole& parts);

// The share of a peak that depends on the versions of the libraries. The rest follows from the
// count of the weights.
double UnsureShare(const BytesByRole& peak);

// What one replica's model has of each role. Gradients count once, though two steps' may be seen.
BytesByRole ModelBytes(const StepTrace& trace);

// A half if autocast makes the weights narrower before they are used, and else 1.
double NarrowingOf(const BytesByRole& model);

// What one GPU has allocated at the step's fullest moment. The trace must be of the config's batch
// size, precision, layout and recomputation. Its other knobs are applied here.
BytesByRole PeakOf(const StepTrace& trace, const Config& config);

}  // namespace autotune
