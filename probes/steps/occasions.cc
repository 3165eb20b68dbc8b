#include "probes/steps/occasions.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <tuple>

namespace autotune {
namespace {

using protocol::Pause;
using protocol::Step;
using Field = std::optional<double> Measurement::*;

constexpr const char* kEvaluation = "evaluation";
constexpr const char* kCheckpoint = "checkpoint";
constexpr const char* kEpochChange = "epoch_change";
constexpr const char* kCompiling = "compiling";

// What sets the rate of an occasion.
enum class Cue : uint8_t { kSchedule, kEpoch, kUnknown, kRehearsal };

// The times that one thing happened.
struct Series {
  Pause first;
  Cue cue = Cue::kUnknown;
  std::map<size_t, double> seconds;  // By the number of steps before it.
};

Field FieldOf(const std::string& kind) {
  if (kind == kEvaluation) return &Measurement::evaluation_seconds;
  if (kind == kCheckpoint) return &Measurement::checkpoint_seconds;
  if (kind == kEpochChange) return &Measurement::epoch_change_seconds;
  return kind == kCompiling ? &Measurement::recompile_seconds : nullptr;
}

// A step's pauses, and as two more of them its compiling and its `excess` over an ordinary step.
std::vector<Pause> OccasionsIn(const Step& step, bool starts_epoch, double excess) {
  std::vector<Pause> pauses = step.pauses;
  const double compiling = step.compile_seconds.value_or(0);
  if (!pauses.empty()) {
    // A first evaluation compiles the model again, and a script prepares for saving.
    const double compiling_in_pause = std::max(0.0, compiling - step.step_seconds);
    pauses.front().seconds += (starts_epoch ? 0 : excess) - compiling_in_pause;
  }
  if (starts_epoch) pauses.push_back({.kind = kEpochChange, .seconds = excess});
  if (compiling > 0) pauses.push_back({.kind = kCompiling, .seconds = compiling});
  return pauses;
}

std::vector<Series> FindSeries(std::span<const Step> steps, const std::vector<double>& excess) {
  std::map<std::tuple<std::string, std::string, Cue>, Series> found;
  for (size_t i = 1; i < steps.size(); ++i) {
    const bool starts_epoch = steps[i].epoch != steps[i - 1].epoch;
    for (const Pause& pause : OccasionsIn(steps[i], starts_epoch, excess[i])) {
      if (FieldOf(pause.kind) == nullptr) continue;
      Cue cue = steps[i].rehearsed ? Cue::kRehearsal : Cue::kUnknown;
      if (starts_epoch && pause.kind != kCompiling) cue = Cue::kEpoch;
      if (pause.every_steps || pause.every_epochs) cue = Cue::kSchedule;
      Series& series =
          found.try_emplace({pause.kind, pause.place, cue}, Series{pause, cue}).first->second;
      series.seconds[i] += std::max(0.0, pause.seconds + pause.skipped_seconds);
    }
  }
  std::vector<Series> all;
  all.reserve(found.size());
  for (const auto& [key, series] : found) all.push_back(series);
  return all;
}

// The mean number of steps from one time to the next. For a single time, those before it.
double Gap(const Series& series) {
  const auto first = static_cast<double>(series.seconds.begin()->first);
  const auto last = static_cast<double>(series.seconds.rbegin()->first);
  const auto count = static_cast<double>(series.seconds.size());
  return count > 1 ? (last - first) / (count - 1) : first;
}

bool IsOverdue(const Series& series, size_t steps) {
  return static_cast<double>(steps - series.seconds.rbegin()->first) > 2 * Gap(series) + 1;
}

// How many steps pass from one time to the next, if it recurs and that can be told.
std::optional<double> Period(const Series& series, std::span<const Step> steps,
                             const Observed& seen) {
  const auto count = static_cast<double>(series.seconds.size());
  const auto in_epochs = [&](double epochs) -> std::optional<double> {
    if (!seen.epoch_steps) return std::nullopt;
    return epochs * static_cast<double>(*seen.epoch_steps);
  };
  switch (series.cue) {
    case Cue::kSchedule:
      return series.first.every_steps ? series.first.every_steps
                                      : in_epochs(series.first.every_epochs.value_or(1));
    case Cue::kEpoch:
      return in_epochs(static_cast<double>(steps.back().epoch) / count);
    case Cue::kUnknown:
      // A second shape makes PyTorch compile once more, and then for all shapes.
      if (IsOverdue(series, steps.size()) || (series.first.kind == kCompiling && count < 3))
        return std::nullopt;
      return Gap(series);
    default:
      return std::nullopt;
  }
}

// The first time is often cold, so it counts only where there is no other.
double UsualSeconds(const Series& series) {
  double total = 0;
  for (const auto& [index, seconds] : series.seconds) total += seconds;
  const auto count = static_cast<double>(series.seconds.size());
  return count > 1 ? (total - series.seconds.begin()->second) / (count - 1) : total;
}

}  // namespace

double SecondsWithPauses(const Step& step) {
  double seconds = step.step_seconds;
  for (const Pause& pause : step.pauses) seconds += pause.seconds;
  return seconds;
}

Step WithoutCompiling(Step step) {
  constexpr double kLeastShare = 0.001;
  if (!step.compile_seconds) return step;
  const double spent = std::min(*step.compile_seconds, (1 - kLeastShare) * step.step_seconds);
  step.step_seconds -= spent;
  if (step.compute_seconds) step.compute_seconds = std::max(0.0, *step.compute_seconds - spent);
  step.compile_seconds.reset();
  return step;
}

Occasions BookOccasions(std::span<const Step> steps, const std::vector<bool>& is_ordinary,
                        const Measurement& steady, const Observed& seen) {
  std::vector<double> excess(steps.size());
  for (size_t i = 0; i < steps.size(); ++i) {
    if (is_ordinary[i]) continue;
    const double usual = steady.tokens_per_second && steps[i].tokens
                             ? static_cast<double>(*steps[i].tokens) / *steady.tokens_per_second
                             : static_cast<double>(steps[i].samples) / steady.samples_per_second;
    excess[i] = std::max(0.0, WithoutCompiling(steps[i]).step_seconds - usual);
  }
  Occasions booked;
  for (const Series& series : FindSeries(steps, excess)) {
    const std::optional<double> period = Period(series, steps, seen);
    if (!period) {
      for (const auto& [index, seconds] : series.seconds) booked.once_seconds += seconds;
      continue;
    }
    double rate = 1 / *period;
    if (const auto run = static_cast<double>(seen.run_steps.value_or(0)); run > 0) {
      constexpr double kRounding = 0.01;  // The last epoch's end is the run's.
      rate = std::floor(run / *period + kRounding) / run;
    }
    const double usual = UsualSeconds(series);
    booked.seconds_per_step.emplace_back(FieldOf(series.first.kind), usual * rate);
    booked.once_seconds += std::max(0.0, series.seconds.begin()->second - usual);
    if (series.first.kind == kEvaluation && !series.first.place.empty())
      booked.evaluation_place = series.first.place;
    if (series.cue == Cue::kUnknown) {
      booked.longest_period_seconds =
          std::max(booked.longest_period_seconds, 2 * (*period * steady.step_seconds + usual));
    }
  }
  return booked;
}

bool MayRecurSoon(std::span<const Step> steps, const Observed& seen) {
  constexpr size_t kRecompileLimit = 8;  // By default PyTorch compiles no more often than this.
  const auto is_in_doubt = [&](const Series& series) {
    if (series.cue != Cue::kUnknown || IsOverdue(series, steps.size())) return false;
    if (series.first.kind == kCompiling) return series.seconds.size() <= kRecompileLimit;
    return series.seconds.size() == 1 &&
           Gap(series) != static_cast<double>(seen.epoch_steps.value_or(0));
  };
  return std::ranges::any_of(FindSeries(steps, std::vector<double>(steps.size())), is_in_doubt);
}

}  // namespace autotune
