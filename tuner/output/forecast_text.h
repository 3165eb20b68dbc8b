#pragma once

#include <optional>
#include <string>
#include <vector>

#include "search/forecast.h"

namespace autotune {

// How long a run is: a number of optimizer steps, or of samples over all epochs.
struct RunLength {
  std::optional<int64_t> steps;
  std::optional<int64_t> samples;
  int64_t epochs = 1;

  // Nothing where neither was given. An epoch's last, partial batch is a step.
  std::optional<Estimate> Seconds(const Prediction& prediction) const;
};

std::string DescribePredictions(const std::vector<Prediction>& predictions, const RunLength& run);

// The fixed cost, the cost per sample, the sync cost and the knee, in words.
std::string DescribeTerms(const Terms& terms);

}  // namespace autotune
