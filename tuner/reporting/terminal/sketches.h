#pragma once

#include <string>

#include "search/policy/recommendation.h"

namespace autotune {

// Small pictures in plain text. Each is "" where there is nothing to draw.

// Throughput against the batch size, around the best config.
std::string SketchCurve(const Recommendation& result);

// Where the time of a sample goes, for the best config and the baseline.
std::string SketchPhases(const Recommendation& result);

}  // namespace autotune
