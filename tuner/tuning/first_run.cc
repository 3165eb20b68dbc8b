#include "tuner/tuning/first_run.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <string>
#include <vector>

#include "base/stopwatch.h"
#include "probes/system/process/process_tree.h"
#include "search/domain/finding.h"
#include "search/domain/trial.h"
#include "tuner/tuning/trial_runner.h"

namespace autotune {

namespace {

std::vector<std::string> IdsShownTo(const Job& job) {
  std::vector<std::string> ids;
  ids.reserve(job.site.shown.size());
  for (const Gpu& gpu : job.site.shown) ids.push_back(gpu.id);
  return ids;
}

std::string DescribeRoutes(const Routes& routes) {
  std::vector<std::string> flags;
  std::vector<std::string> switches;
  for (const auto& [knob, route] : routes) {
    if (route.via == Route::kFlag) flags.push_back(fmt::format("{} ({})", route.flag, knob));
    if (route.via == Route::kSwitch) switches.push_back(knob);
  }
  std::vector<std::string> lines;
  if (!flags.empty()) lines.push_back(fmt::format("its flags: {}", fmt::join(flags, ", ")));
  if (!switches.empty())
    lines.push_back(fmt::format("switches inside it: {}", fmt::join(switches, ", ")));
  return fmt::format("{}", fmt::join(lines, "\n"));
}

FirstRun RunAndLearn(Job& job, double seconds_allowed, TuningObserver& observer) {
  const auto today = [&] { return job.problem.baseline->candidates.back(); };
  const auto todays_arguments = [&] {
    return job.workload->CommandFor(today()).value_or(Command()).arguments;
  };
  const Trial trial{.config = today(),
                    .purpose = Purpose::kExplore,
                    .seconds_allowed = seconds_allowed,
                    .process = Process::kNew};
  observer.OnNote("running the command as it is today, until enough steps have been seen");
  observer.OnTrial(trial);
  std::unique_ptr<RunningWorkload> running = job.workload->Start(ObservedBy(observer, job));
  std::optional<Measurement> result = running->Run(trial);
  if (!result || (!result->ok() && result->status != Status::kOutOfMemory)) return {result};

  const std::vector<std::string> arguments = todays_arguments();
  const std::vector<Finding> known = job.warnings;
  LearnFrom(*result, job);
  for (const Finding& warning : job.warnings) {
    if (std::ranges::count(known, warning.kind, &Finding::kind) == 0) observer.OnWarning(warning);
  }
  result->config = today();
  if (const std::string found = DescribeRoutes(job.description.routes); !found.empty())
    observer.OnNote(found);
  return todays_arguments() == arguments ? FirstRun{result, std::move(running)} : FirstRun();
}

}  // namespace

FirstRun MakeFirstRun(Job& job, double seconds_allowed, TuningObserver& observer) {
  const Stopwatch clock;
  const std::vector<std::string> shown = IdsShownTo(job);
  FirstRun result = RunAndLearn(job, seconds_allowed, observer);
  if (job.site.shown.empty() || IdsShownTo(job) == shown) return result;
  result.running.reset();
  observer.OnNote(fmt::format("other work holds GPU {}, so the command gets GPU {} first",
                              shown.front(), job.site.shown.front().id));
  return RunAndLearn(job, seconds_allowed - clock.Seconds(), observer);
}

}  // namespace autotune
