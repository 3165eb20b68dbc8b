#include "search/domain/measurement.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace autotune {
namespace {

void PoolRunFields(std::span<const Measurement> runs, Measurement& pooled) {
  const auto values_of = [&](std::optional<double> Measurement::* field) {
    std::vector<double> values;
    for (const Measurement& run : runs) {
      if (const std::optional<double>& value = run.*field) values.push_back(*value);
    }
    return values;
  };
  for (const MeasurementField& field : kRunFields) {
    if (const std::vector<double> values = values_of(field.member); !values.empty())
      pooled.*field.member = Mean(values);
  }
  if (pooled.seen_seconds) *pooled.seen_seconds *= static_cast<double>(runs.size());
  if (pooled.work_per_second) {
    std::vector<double> logs;
    for (const Measurement& run : runs)
      logs.push_back(std::log(run.work_per_second.value_or(run.samples_per_second)));
    pooled.work_per_second = std::exp(Mean(logs));
  }
  ForecastRun(pooled);
}

}  // namespace

std::string_view ToString(Status status) { return kStatusNames[static_cast<size_t>(status)]; }

std::optional<Status> ParseStatus(std::string_view text) {
  const auto* const found = std::ranges::find(kStatusNames, text);
  if (found == kStatusNames.end()) return std::nullopt;
  return static_cast<Status>(found - kStatusNames.begin());
}

double SecondsAllTold(const Measurement& result) {
  double seconds = result.step_seconds;
  for (const MeasurementField& field : kOverheadFields)
    seconds += (result.*field.member).value_or(0);
  return seconds;
}

double SamplesPerStep(const Measurement& result) {
  return result.samples_per_second * SecondsAllTold(result);
}

std::optional<double> RunSamples(const Measurement& result) {
  if (!result.observed.run_steps) return std::nullopt;
  return static_cast<double>(*result.observed.run_steps) * SamplesPerStep(result);
}

void SlowDown(Measurement& result, double factor) {
  result.samples_per_second /= factor;
  if (result.interval)
    *result.interval = {result.interval->low / factor, result.interval->high / factor};
  if (result.tokens_per_second) *result.tokens_per_second /= factor;
}

void AddOverhead(Measurement& result, std::optional<double> Measurement::* field, double seconds) {
  SlowDown(result, 1 + seconds / SecondsAllTold(result));
  result.*field = (result.*field).value_or(0) + seconds;
}

void ForecastRun(Measurement& result) {
  const Observed& seen = result.observed;
  // A loader's length counts the batches that are skipped too.
  const double seconds = SecondsAllTold(result) * (1 - seen.skipped_share.value_or(0));
  if (seen.epoch_steps > 0) result.epoch_seconds = static_cast<double>(*seen.epoch_steps) * seconds;
  if (seen.run_steps > 0) {
    result.run_seconds = result.startup_seconds.value_or(0) + result.once_seconds.value_or(0) +
                         static_cast<double>(*seen.run_steps - 1) * seconds;
  }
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
  PoolRunFields(runs, pooled);
  for (const Measurement& run : runs.subspan(1)) {
    pooled.memory_bytes = std::max(pooled.memory_bytes, run.memory_bytes);
    pooled.host_memory_bytes = std::max(pooled.host_memory_bytes, run.host_memory_bytes);
    if (pooled.steps_seen) *pooled.steps_seen += run.steps_seen.value_or(0);
    if (pooled.wall_seconds) *pooled.wall_seconds += run.wall_seconds.value_or(0);
  }
  return pooled;
}

Measurement PoolTurns(std::span<const Measurement> runs) {
  Measurement pooled = Pool(runs);
  if (const auto first = runs.front().interval, last = runs.back().interval;
      runs.size() == 2 && first && last)
    pooled.interval = {std::min(first->low, last->low), std::max(first->high, last->high)};
  return pooled;
}

}  // namespace autotune
