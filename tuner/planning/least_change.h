#pragma once

#include <functional>
#include <vector>

#include "probes/workloads/tracing/plan_subject.h"
#include "search/domain/config.h"
#include "search/estimate/gpu_type.h"

namespace autotune {

// For a config that does not fit: the same with as few and as mild changes as make it fit. If those
// change what is learned, or there are none, a second config has more GPUs in their place.
std::vector<Config> LeastChanges(const Config& config, const PlanSubject& subject,
                                 const GpuType& gpu,
                                 const std::function<bool(const Config&)>& fits);

}  // namespace autotune
