#pragma once

#include <span>

#include "search/domain/measurement.h"

namespace autotune {

// What a probe costs: a start-up, and a few steps.
class CostModel {
 public:
  explicit CostModel(std::span<const Measurement> results);

  // 0 until a probe with a known cost has succeeded.
  double Seconds(double step_seconds) const;

  // A run of the confirmation takes a step more.
  double SecondsToConfirm(double step_seconds) const;

 private:
  double startup_ = 0;
  double steps_ = 0;
};

// What a probe costs in a command that is running already.
double SecondsOfTurn(double step_seconds);

// What a run of the confirmation costs for a config that has been probed.
double SecondsToConfirm(const Measurement& result);
// What its probe would have cost in new processes. A run of the confirmation that is short of time
// can make do with that.
double SecondsToRepeat(const Measurement& result);

}  // namespace autotune
