#include "probes/workloads/command/command_runs.h"

#include <fmt/format.h>

#include <algorithm>
#include <regex>

#include "base/stopwatch.h"
#include "base/strings.h"
#include "probes/ranks/live_workload.h"
#include "probes/system/process/interrupt.h"
#include "probes/workloads/command/held_commands.h"
#include "search/domain/retiming.h"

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
  return ShareBesideSteps(*today) > kSmallShare ||
         today->epoch_seconds.value_or(INFINITY) < kLongEpochSeconds;
}

class CommandRuns : public RunningWorkload {
 public:
  CommandRuns(CommandJob job, std::shared_ptr<CommandLessons> lessons, Supervision supervision)
      : job_(std::move(job)), lessons_(std::move(lessons)), supervision_(std::move(supervision)) {}

  std::optional<Measurement> Run(const Trial& asked) override {
    const Stopwatch clock;
    Trial trial = asked;
    if (!job_.may_take_turns) trial.process = Process::kOwn;
    std::optional<Measurement> result;
    if (trial.process == Process::kAny || trial.process == Process::kTurn)
      result = held_.Serve(trial, job_, supervision_);
    if (Interrupted()) return std::nullopt;
    if (trial.process == Process::kTurn) {
      return result.value_or(Measurement{
          .config = trial.config, .status = Status::kFailed, .message = "no process is held"});
    }
    if (!result) {
      trial.seconds_allowed -= clock.Seconds();
      result = StartAfresh(trial);
    }
    if (result && result->ok() && lessons_->today) {
      const double rate = RateForTodaysWork(*result, *lessons_->today);
      result->work_per_second =
          rate != result->samples_per_second ? std::optional(rate) : std::nullopt;
    }
    return result;
  }

  void TakeOver(RunningWorkload& earlier, const Config& config) override {
    held_ = std::move(dynamic_cast<CommandRuns&>(earlier).held_);
    held_.RenameLatest(config);
  }

 private:
  // A start may fail only for its neighbours, which hold a port, a lock or memory that it needs.
  std::optional<Measurement> StartAfresh(Trial trial) {
    const Stopwatch clock;
    if (trial.process != Process::kBeside || lessons_->needs_host_alone) held_.Clear();
    Supervision supervision = supervision_;
    supervision.neighbours = held_.MakeRoom(job_, supervision.limits);
    std::optional<Measurement> result = Start(trial, supervision);
    if (!result || result->ok() || !supervision.neighbours) return result;
    held_.Clear();
    trial.seconds_allowed -= clock.Seconds();
    if (trial.seconds_allowed <= 0) return result;
    result = Start(trial, supervision_);
    lessons_->needs_host_alone = result && result->ok();
    return result;
  }

  std::optional<Measurement> Start(const Trial& trial, const Supervision& supervision) {
    LiveWorkload live(
        [this](const Trial& each) { return BindToCommand(job_, each, RehearsingIn(each)); },
        supervision);
    std::optional<Measurement> result = live.Run(trial);
    while (result && !supervision.neighbours && RehearsesLessAfter(*result, trial))
      result = live.Run(trial);
    if (result && result->status == Status::kFailed && job_.sandbox) {
      if (const std::string doubt = job_.sandbox->DoubtAbout(result->message); !doubt.empty())
        result->message += "\n  " + doubt;
    }
    if (!result || !result->ok()) return result;
    Observed& seen = result->observed;
    lessons_->has_rehearsed |= seen.rehearsal == "done";
    lessons_->has_cut_evaluation |= seen.rehearsal == "done" && !seen.evaluation_cut.empty();
    if (seen.rehearsal != "done") seen.rehearsal_error = lessons_->rehearsal_error;
    const Stopwatch holding;
    result->is_held = held_.Keep(live.TakeRanks(), *result);
    result->wall_seconds = result->wall_seconds.value_or(0) + holding.Seconds();
    return result;
  }

  Rehearsing RehearsingIn(const Trial& trial) const {
    if (trial.tracing != Tracing::kNot) return Rehearsing::kNot;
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
  Supervision supervision_;
  HeldCommands held_;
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
