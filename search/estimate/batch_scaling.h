#pragma once

#include <cstdint>

#include "search/domain/step_trace.h"

namespace autotune {

// One trace serves every batch size if it was made at a marker: a prime that divides no size in the
// model. Every size that the marker divides then comes from the batch.

// The smallest prime from `least` on that divides no size in this trace.
int64_t MarkerFor(const StepTrace& trace, int64_t least);

// The trace as it would be at another batch size. It must have been made at the marker.
StepTrace ScaledByMarker(StepTrace trace, int64_t marker, int64_t batch_size);

// For a step whose shapes follow the data, or that loops over its samples: the same step, with its
// activations and its calls in proportion to the batch.
StepTrace ScaledInProportion(StepTrace trace, int64_t traced_size, int64_t batch_size);

// True if the two need about the same arithmetic and the same memory.
bool AreAlike(const StepTrace& first, const StepTrace& second);

}  // namespace autotune
