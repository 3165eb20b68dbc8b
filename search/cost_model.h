#pragma once

#include <span>

#include "search/measurement.h"

namespace autotune {

// What a probe costs: a start-up, and a few steps.
class CostModel {
 public:
  explicit CostModel(std::span<const Measurement> results);

  // 0 until a probe with a known cost has succeeded.
  double Seconds(double step_seconds) const;

  // For running a probed config again, to its end even if it was cut short as a loser.
  double SecondsToRepeat(const Measurement& result) const;

 private:
  double startup_ = 0;
  double steps_ = 0;
};

}  // namespace autotune
