#pragma once

#include <string>
#include <vector>

#include "search/analysis/forecast.h"
#include "search/analysis/run_length.h"

namespace autotune {

std::string DescribePredictions(const std::vector<Prediction>& predictions, const RunLength& run);

// The fixed cost, the cost per sample, the sync cost and the knee, in words.
std::string DescribeTerms(const Terms& terms);

}  // namespace autotune
