#pragma once

#include <optional>
#include <string>

#include "search/analysis/curve.h"
#include "search/analysis/scaling.h"
#include "search/policy/recommendation.h"

namespace autotune {

// Each is HTML: a chart, or a sentence on why there is none.

std::string ThroughputChart(const Recommendation& result, const std::optional<Curve>& curve);
std::string MemoryChart(const Recommendation& result, const std::optional<Curve>& curve,
                        std::optional<double> limit_bytes);
std::string ScalingChart(const Scaling& scaling);
std::string PhasesChart(const Recommendation& result);

}  // namespace autotune
