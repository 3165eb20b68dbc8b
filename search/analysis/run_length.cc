#include "search/analysis/run_length.h"

#include <cmath>

namespace autotune {

std::optional<double> RunLength::Steps(int64_t global_batch) const {
  if (steps) return static_cast<double>(*steps);
  if (!samples) return std::nullopt;
  return static_cast<double>(epochs) *
         std::ceil(static_cast<double>(*samples) / static_cast<double>(global_batch));
}

std::optional<Estimate> RunLength::Seconds(const Prediction& prediction) const {
  const std::optional<double> count = Steps(GlobalBatch(prediction.config));
  if (!count) return std::nullopt;
  const Estimate& step = prediction.step_seconds;
  return Estimate{*count * step.value, {*count * step.interval.low, *count * step.interval.high}};
}

}  // namespace autotune
