#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include <fmt/format.h>

#include "base/humanize.h"
#include "probes/system/hardware/grants.h"
#include "search/analysis/forecast.h"
#include "search/domain/measurement.h"
#include "search/domain/statistics.h"
#include "tuner/preflight/checks.h"
#include "tuner/preflight/preflight.h"

namespace autotune {
namespace {

// How the logarithm of this job's speed differs from one process to the next, which no single soak
// shows: as in the tune's own repeats, and never less than on a quiet host.
double SpreadBetweenRuns(const Preflight& preflight) {
  constexpr double kLeast = 0.05;
  std::vector<double> logs{std::log(preflight.soak->result.samples_per_second)};
  for (const Measurement& run :
       preflight.tuned ? preflight.options.file->runs : std::vector<Measurement>()) {
    if (run.ok() && run.config == preflight.config)
      logs.push_back(std::log(run.samples_per_second));
  }
  return logs.size() < 2 ? kLeast : std::max(kLeast, StandardError(logs) * std::sqrt(logs.size()));
}

}  // namespace

std::optional<Estimate> ForecastSeconds(const Preflight& preflight) {
  constexpr double kZ90 = 1.645;
  constexpr double kZ95 = 1.96;
  const Soak* soak = preflight.good_soak();
  if (soak == nullptr) return std::nullopt;
  const Measurement& run = soak->result;
  const auto steps =
      preflight.options.length.Steps(run.observed.samples_per_step.value_or(GlobalBatch(run)));
  if (!steps) return std::nullopt;
  // Where backward passes were timed, several make an optimizer step.
  const auto parts = preflight.options.length.steps && run.observed.global_batch.has_value()
                         ? GlobalBatch(run) / run.observed.samples_per_step.value_or(1)
                         : 1;
  const double training = *steps * static_cast<double>(parts) * run.step_seconds;
  const double within =
      run.interval ? std::log(run.interval->high / run.samples_per_second) / kZ95 : 0;
  const double factor = std::exp(kZ90 * std::hypot(within, SpreadBetweenRuns(preflight)));
  const double startup = soak->steps.front().at_seconds;
  return Estimate{startup + training, {startup + training / factor, startup + training * factor}};
}

Check CheckDuration(const Preflight& preflight) {
  if (!preflight.options.length.Steps(1)) return Skipped("give --steps, or --samples and --epochs");
  const auto forecast = ForecastSeconds(preflight);
  if (!forecast) return Skipped(preflight.WhyNoGoodSoak());
  const auto& [low, high] = forecast->interval;
  Check check{Grade::kPass,
              fmt::format("The run takes {} (90%: {} to {}), evaluation and checkpoints apart.",
                          FormatSeconds(forecast->value), FormatSeconds(low), FormatSeconds(high))};
  const std::optional<double>& given = preflight.options.time_limit_seconds;
  const auto limit = given ? given : SlurmSecondsLeft();
  if (!limit) return check;
  const Grade grade = high <= *limit ? Grade::kPass : low <= *limit ? Grade::kWarn : Grade::kFail;
  return check.Add(
      grade, fmt::format("{} {}{}.", given ? "The limit is" : "The Slurm job has",
                         FormatSeconds(*limit) + (given ? "" : " left"),
                         grade == Grade::kPass ? ""
                                               : ": ask for " + FormatSeconds(high) +
                                                     ", or plan to resume from a checkpoint"));
}

}  // namespace autotune
