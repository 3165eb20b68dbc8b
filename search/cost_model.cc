#include "search/cost_model.h"

#include <algorithm>
#include <vector>

namespace autotune {

CostModel::CostModel(std::span<const Measurement> results) {
  constexpr double kUsualSteps = 3;  // One to warm up, and two to count.
  std::vector<double> startups;
  for (const Measurement& result : results) {
    if (!result.ok() || !result.wall_seconds) continue;
    const double wall = *result.wall_seconds;
    startups.push_back(std::max(wall - kUsualSteps * result.step_seconds, wall / 10));
  }
  if (startups.empty()) return;
  startup_ = Median(startups);
  steps_ = kUsualSteps;
}

double CostModel::Seconds(double step_seconds) const { return startup_ + steps_ * step_seconds; }

double CostModel::SecondsToRepeat(const Measurement& result) const {
  return std::max(result.wall_seconds.value_or(0), Seconds(result.step_seconds));
}

}  // namespace autotune
