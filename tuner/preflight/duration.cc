#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include <fmt/format.h>

#include <fmt/ranges.h>
#include "base/humanize.h"
#include "base/strings.h"
#include "probes/system/hardware/grants.h"
#include "search/analysis/forecast.h"
#include "search/domain/measurement.h"
#include "search/domain/statistics.h"
#include "tuner/preflight/checks.h"
#include "tuner/preflight/preflight.h"

namespace autotune {
namespace {

// The length that the user gave comes before the one that the script shows.
std::optional<double> StepsOfRun(const Preflight& preflight, const Measurement& run) {
  const RunLength& length = preflight.options.length;
  const Observed& seen = run.observed;
  if (const auto steps = length.Steps(seen.samples_per_step.value_or(GlobalBatch(run)))) {
    // Where backward passes were timed, several make an optimizer step.
    const bool has_parts = length.steps && seen.global_batch;
    const int64_t parts = has_parts ? GlobalBatch(run) / seen.samples_per_step.value_or(1) : 1;
    return *steps * static_cast<double>(parts);
  }
  if (!preflight.options.has_epochs) return seen.run_steps;
  if (!seen.epoch_steps) return std::nullopt;
  return static_cast<double>(length.epochs) * static_cast<double>(*seen.epoch_steps);
}

std::string Breakdown(const Measurement& run) {
  constexpr double kLeastShare = 0.005;
  if (!run.startup_seconds) return "";
  std::string text =
      fmt::format(" That includes {} of start-up and warm-up.",
                  FormatSeconds(*run.startup_seconds + run.once_seconds.value_or(0)));
  std::vector<std::string> parts;
  for (const MeasurementField& overhead : kOverheadFields) {
    const double share = (run.*overhead.member).value_or(0) / SecondsAllTold(run);
    if (share >= kLeastShare)
      parts.push_back(
          fmt::format("{:.0f}% to {}", 100 * share, ReplaceAll(overhead.stem(), "_", " ")));
  }
  if (!parts.empty())
    text += fmt::format(" Of the other time, it gives {}.", fmt::join(parts, " and "));
  return text;
}

}  // namespace

// No single soak shows it. It is as in the tune's own repeats, and never less than on a quiet host.
double SpreadBetweenRuns(const Preflight& preflight, const Measurement* further) {
  constexpr double kLeast = 0.05;
  std::vector<double> logs;
  if (further != nullptr) logs.push_back(std::log(further->samples_per_second));
  for (const Measurement& run :
       preflight.tuned ? preflight.options.file->runs : std::vector<Measurement>()) {
    if (run.ok() && run.config == preflight.config)
      logs.push_back(std::log(run.samples_per_second));
  }
  return logs.size() < 2 ? kLeast : std::max(kLeast, StandardError(logs) * std::sqrt(logs.size()));
}

std::optional<Estimate> ForecastSeconds(const Preflight& preflight) {
  constexpr double kZ90 = 1.645;
  constexpr double kZ95 = 1.96;
  const Soak* soak = preflight.good_soak();
  if (soak == nullptr) return std::nullopt;
  const Measurement& run = soak->result;
  const std::optional<double> steps = StepsOfRun(preflight, run);
  if (!steps) return std::nullopt;
  const double training = (*steps - 1) * SecondsAllTold(run);
  const double within =
      run.interval ? std::log(run.interval->high / run.samples_per_second) / kZ95 : 0;
  const double factor = std::exp(kZ90 * std::hypot(within, SpreadBetweenRuns(preflight, &run)));
  const double startup =
      run.startup_seconds.value_or(soak->steps.front().at_seconds) + run.once_seconds.value_or(0);
  return Estimate{startup + training, {startup + training / factor, startup + training * factor}};
}

Check CheckDuration(const Preflight& preflight) {
  const auto forecast = ForecastSeconds(preflight);
  const bool is_given = preflight.options.length.Steps(1).has_value();
  const Soak* soak = preflight.good_soak();
  if (soak == nullptr && is_given) return Skipped(preflight.WhyNoGoodSoak());
  if (soak == nullptr || !forecast) {
    Check unknown = Skipped("give --steps, or --samples and --epochs");
    if (soak != nullptr && soak->result.epoch_seconds) {
      unknown = Skipped(fmt::format("an epoch takes {}; give --epochs",
                                    FormatSeconds(*soak->result.epoch_seconds)));
    }
    if (preflight.options.time_limit_seconds) unknown.grade = Grade::kWarn;
    return unknown;
  }
  const Observed& seen = soak->result.observed;
  const bool is_read = !is_given && !preflight.options.has_epochs;
  const bool may_be_shorter = is_read && seen.run_may_end_early;
  const auto& [low, high] = forecast->interval;
  Check check{Grade::kPass,
              fmt::format("The run{} takes {}{} (90%: {} to {}).{}",
                          is_read ? fmt::format(" of {} steps ({})", seen.run_steps.value_or(0),
                                                seen.run_steps_by)
                                  : "",
                          may_be_shorter ? "at most " : "", FormatSeconds(forecast->value),
                          FormatSeconds(low), FormatSeconds(high), Breakdown(soak->result))};
  const std::optional<double>& given = preflight.options.time_limit_seconds;
  const auto limit = given ? given : SlurmSecondsLeft();
  if (!limit) return check;
  // A run that nobody has said must end in this job may well be meant to resume in the next.
  const bool may_fit = low <= *limit || may_be_shorter || (is_read && !given);
  const Grade grade = high <= *limit ? Grade::kPass : may_fit ? Grade::kWarn : Grade::kFail;
  return check.Add(
      grade, fmt::format("{} {}{}.", given ? "The limit is" : "The Slurm job has",
                         FormatSeconds(*limit) + (given ? "" : " left"),
                         grade == Grade::kPass ? ""
                                               : ": ask for " + FormatSeconds(high) +
                                                     ", or plan to resume from a checkpoint"));
}

}  // namespace autotune
