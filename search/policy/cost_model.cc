#include "search/policy/cost_model.h"

#include <algorithm>
#include <vector>

namespace autotune {

CostModel::CostModel(std::span<const Measurement> results) {
  constexpr double kUsualSteps = 2;  // One to warm up, and one to count.
  std::vector<double> startups;
  for (const Measurement& result : results) {
    if (!result.ok() || !result.wall_seconds) continue;
    const double wall = SecondsToRepeat(result);
    startups.push_back(std::max(wall - kUsualSteps * result.step_seconds, wall / 10));
  }
  if (startups.empty()) return;
  startup_ = Median(startups);
  steps_ = kUsualSteps;
}

double CostModel::Seconds(double step_seconds) const { return startup_ + steps_ * step_seconds; }

double CostModel::SecondsToConfirm(double step_seconds) const {
  return steps_ > 0 ? Seconds(step_seconds) + step_seconds : 0;
}

// One step is left out, at least two count, and one more passes before the ranks wait.
double SecondsOfTurn(double step_seconds) {
  constexpr double kUsualLookSeconds = 1;
  return 2 * step_seconds + std::max(kUsualLookSeconds, 2 * step_seconds);
}

double SecondsToConfirm(const Measurement& result) {
  return result.wall_seconds ? SecondsToRepeat(result) + result.step_seconds : 0;
}

double SecondsToRepeat(const Measurement& result) {
  const double wall = result.wall_seconds.value_or(0);
  const double needed = std::max(wall - result.lingered_seconds.value_or(0),
                                 std::min(wall, result.startup_seconds.value_or(0)));
  return needed + result.spared_seconds.value_or(0);
}

}  // namespace autotune
