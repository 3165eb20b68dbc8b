#include "search/domain/measurement.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace autotune {

std::string_view ToString(Status status) { return kStatusNames[static_cast<size_t>(status)]; }

std::optional<Status> ParseStatus(std::string_view text) {
  const auto* const found = std::ranges::find(kStatusNames, text);
  if (found == kStatusNames.end()) return std::nullopt;
  return static_cast<Status>(found - kStatusNames.begin());
}

Measurement Pool(std::span<const Measurement> runs) {
  std::vector<double> log_rates;
  std::vector<double> samples;
  for (const Measurement& run : runs) {
    log_rates.push_back(std::log(run.samples_per_second));
    samples.push_back(run.samples_per_second * run.step_seconds);
  }
  Measurement pooled = runs.front();
  // Geometric, so that the quotient of two pooled rates is the mean of their paired ratios.
  pooled.samples_per_second = std::exp(Mean(log_rates));
  pooled.step_seconds = Mean(samples) / pooled.samples_per_second;
  const Interval logs = MeanInterval(log_rates, 0.95);
  pooled.interval = Interval{std::exp(logs.low), std::exp(logs.high)};

  for (const MeasurementField& phase : kPhaseFields) {
    std::vector<double> shares;
    for (const Measurement& run : runs) {
      if (const auto seconds = run.*phase.member) shares.push_back(*seconds / run.step_seconds);
    }
    if (!shares.empty()) pooled.*phase.member = Mean(shares) * pooled.step_seconds;
  }
  for (const Measurement& run : runs.subspan(1)) {
    pooled.memory_bytes = std::max(pooled.memory_bytes, run.memory_bytes);
    pooled.host_memory_bytes = std::max(pooled.host_memory_bytes, run.host_memory_bytes);
    if (pooled.steps_seen) *pooled.steps_seen += run.steps_seen.value_or(0);
    if (pooled.wall_seconds) *pooled.wall_seconds += run.wall_seconds.value_or(0);
  }
  return pooled;
}

}  // namespace autotune
