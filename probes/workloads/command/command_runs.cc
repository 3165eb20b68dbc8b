#include "probes/workloads/command/command_runs.h"

#include <fmt/format.h>

#include <algorithm>
#include <regex>

#include "base/strings.h"
#include "probes/ranks/live_workload.h"

namespace autotune {
namespace {

bool WasShortened(const Observed& seen) {
  return !seen.evaluation_cut.empty() || (!seen.rehearsal.empty() && seen.rehearsal != "possible");
}

// True if the whole evaluation takes only a few times as long as the part that was run.
bool IsSoonWhole(const std::string& evaluation_cut) {
  constexpr double kFewTimes = 8;
  const std::vector<std::string> counts = Split(ReplaceAll(evaluation_cut, " of ", ","), ',');
  return counts.size() > 1 &&
         ParseNumber(counts[1]) <= kFewTimes * ParseNumber(counts[0]).value_or(0);
}

// The search can do without what comes so rarely that it cannot decide between configs.
bool IsWorthRehearsing(const Trial& trial, const std::optional<Measurement>& today) {
  constexpr double kLongEpochSeconds = 300;
  constexpr double kSmallShare = 0.01;
  if (trial.purpose != Purpose::kExplore || !today) return true;
  const double beside_steps = 1 - today->step_seconds / SecondsAllTold(*today);
  return beside_steps > kSmallShare || today->epoch_seconds.value_or(INFINITY) < kLongEpochSeconds;
}

class CommandRuns : public RunningWorkload {
 public:
  CommandRuns(CommandJob job, std::shared_ptr<CommandLessons> lessons, Supervision supervision)
      : job_(std::move(job)),
        lessons_(std::move(lessons)),
        live_(
            [this](const Trial& trial) { return BindToCommand(job_, trial, RehearsingIn(trial)); },
            std::move(supervision)) {}

  std::optional<Measurement> Run(const Trial& trial) override {
    std::optional<Measurement> result = live_.Run(trial);
    while (result && RehearsesLessAfter(*result, trial)) result = live_.Run(trial);
    if (!result || !result->ok()) return result;
    Observed& seen = result->observed;
    lessons_->has_rehearsed |= seen.rehearsal == "done";
    lessons_->has_cut_evaluation |= seen.rehearsal == "done" && !seen.evaluation_cut.empty();
    if (seen.rehearsal != "done") seen.rehearsal_error = lessons_->rehearsal_error;
    if (lessons_->today) {
      const double rate = RateForTodaysWork(*result, *lessons_->today);
      if (rate != result->samples_per_second) result->work_per_second = rate;
    }
    return result;
  }

 private:
  Rehearsing RehearsingIn(const Trial& trial) const {
    // Without a sandbox, the checkpoint of a rehearsal would replace a real one.
    const bool rehearses = job_.rehearses.value_or(job_.sandbox.has_value());
    return rehearses && IsWorthRehearsing(trial, lessons_->today) ? lessons_->rehearsing
                                                                  : Rehearsing::kNot;
  }

  // A soak is there to show crashes, and keeps one unless the cutting may have caused it.
  bool RehearsesLessAfter(const Measurement& result, const Trial& trial) {
    const bool is_soak = trial.purpose == Purpose::kSoak;
    const bool crashed =
        result.status == Status::kFailed || (result.status == Status::kNonFinite && !is_soak);
    const Observed& seen = result.observed;
    const bool may_blame_evaluation =
        !seen.evaluation_cut.empty() && lessons_->rehearsing == Rehearsing::kFully;
    const auto go_on = [&](Rehearsing rehearsing) {
      lessons_->rehearsing = rehearsing;
      lessons_->rehearsal_error = result.message;
      return true;
    };
    // A script may count the samples that it has evaluated, and fail in any way if some are
    // missing.
    if (crashed && may_blame_evaluation && seen.doing == "evaluation" &&
        !lessons_->has_cut_evaluation &&
        (!is_soak || seen.evaluation_counts > 0 || IsSoonWhole(seen.evaluation_cut))) {
      return go_on(Rehearsing::kWithWholeEvaluations);
    }
    if (!crashed || !WasShortened(seen) || lessons_->has_rehearsed ||
        lessons_->rehearsing == Rehearsing::kNot) {
      return false;
    }
    const bool is_suspect = MayComeFromCutting(result);
    if (is_soak && !is_suspect) return false;
    return go_on(is_suspect && may_blame_evaluation ? Rehearsing::kWithWholeEvaluations
                                                    : Rehearsing::kNot);
  }

  CommandJob job_;
  std::shared_ptr<CommandLessons> lessons_;
  LiveWorkload live_;
};

}  // namespace

std::unique_ptr<RunningWorkload> StartCommand(CommandJob job,
                                              std::shared_ptr<CommandLessons> lessons,
                                              const Supervision& supervision) {
  std::ranges::copy(job.probe_arguments, std::back_inserter(job.command.arguments));
  return std::make_unique<CommandRuns>(std::move(job), std::move(lessons), supervision);
}

bool MayComeFromCutting(const Measurement& crashed) {
  const Observed& seen = crashed.observed;
  std::string signs = "StopIteration|that the sandbox can hold";
  if (!seen.evaluation_cut.empty() && seen.doing != "checkpoint") {
    // An error that comes of too few samples often says how many it got, or how many it wanted.
    const std::string counts = std::regex_replace(seen.evaluation_cut, std::regex("\\D+"), "|");
    signs += fmt::format(R"(|AssertionError|IndexError|Error: .*\b({})\b)", counts);
  }
  const std::regex sign(signs);
  return std::ranges::any_of(Split(crashed.message, '\n'), [&](const std::string& line) {
    return std::regex_search(line, sign);
  });
}

double RateForTodaysWork(const Measurement& run, const Measurement& today) {
  constexpr double kLikeStart = 1.3;  // One start differs so from the next.
  double rate = run.samples_per_second;
  if (run.tokens_per_second && today.tokens_per_second)
    rate = today.samples_per_second * *run.tokens_per_second / *today.tokens_per_second;
  const auto start = [](const Measurement& of) {
    return of.startup_seconds.value_or(0) + of.once_seconds.value_or(0);
  };
  const double later = start(run) - kLikeStart * start(today);
  const std::optional<double> samples = RunSamples(today);
  return samples && later > 0 ? *samples / (*samples / rate + later) : rate;
}

}  // namespace autotune
