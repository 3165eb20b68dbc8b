#pragma once

#include <optional>
#include <string>
#include <vector>

#include "search/analysis/forecast.h"
#include "search/domain/config.h"
#include "search/domain/measurement.h"

namespace autotune {

// How throughput and memory follow one knob, with the others as in a given config.
struct Curve {
  std::string knob;                 // batch_size, unless only another count was varied.
  bool holds_global_batch = false;  // Accumulation makes up for the batch size.
  std::vector<Prediction> points;   // By rising value of the knob.

  bool PassesThrough(const Config& config) const;
};

// Over the values that the results span. Nothing unless the good ones differ in some count.
std::optional<Curve> CurveThrough(const Config& config, const std::vector<Measurement>& results,
                                  const std::optional<Measurement>& baseline = std::nullopt);

}  // namespace autotune
