#pragma once

#include <cstdint>
#include <optional>

#include "search/analysis/forecast.h"

namespace autotune {

// How long a run is: a number of optimizer steps, or of samples over all epochs.
struct RunLength {
  std::optional<int64_t> steps;
  std::optional<int64_t> samples;
  int64_t epochs = 1;

  // Both give nothing where neither was given. An epoch's last, partial batch is a step.
  std::optional<double> Steps(int64_t global_batch) const;
  std::optional<Estimate> Seconds(const Prediction& prediction) const;
};

}  // namespace autotune
