#pragma once

#include <cstdint>
#include <vector>

#include "probes/workloads/tracing/plan_subject.h"
#include "search/domain/config.h"
#include "search/estimate/gpu_type.h"
#include "search/space/knob_options.h"
#include "search/space/space.h"

namespace autotune {

// The configs that a plan chooses among, and the one that the user gave.
struct PlanSpace {
  Space space;
  Config baseline;
  bool baseline_may_win = false;
};

// Throws InputError for a knob that no plan has a use for. It needs no trace.
void RequirePlannedKnobs(const KnobOptions& knobs);

// The precisions that the GPU has units for, the fastest last. fp16 is left out where bf16 serves.
std::vector<Value> PrecisionsOf(const GpuType& gpu);

// Knobs are pinned, listed and searched as in a tune. Throws InputError.
PlanSpace PosePlan(const PlanSubject& subject, KnobOptions knobs, const GpuType& gpu, int64_t gpus);

}  // namespace autotune
