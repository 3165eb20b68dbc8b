#include "tuner/cli/subcommands/survey.h"

#include <algorithm>
#include <cstdio>
#include <string>
#include <utility>
#include <vector>

#include "tuner/reporting/terminal/terminal.h"

namespace autotune {
namespace {

std::vector<std::string> BaselineArguments(const Job& job) {
  return Instantiate(job.command->command, job.baseline->candidates.back(), {}, {}).arguments;
}

}  // namespace

std::optional<Measurement> SurveyCommand(const Options& options, const Stopwatch& clock,
                                         Outputs& outputs, Job& job) {
  Trial trial{.config = job.baseline->candidates.back(), .purpose = Purpose::kExplore};
  const std::optional<double> budget = options.Seconds("budget");
  if (budget) trial.seconds_allowed = *budget - clock.Seconds();
  Print(stderr, "running the command as it is today, until enough steps have been seen\n");
  std::optional<Measurement> result = outputs.Run(job.make_probe, job.supervision(), trial);
  outputs.running.reset();
  if (!result || !result->ok()) return result;

  const Survey survey{job, *result};
  Job informed = MakeJobOn(job.cluster, options, &survey);
  for (const Finding& warning : informed.warnings) {
    if (std::ranges::count(job.warnings, warning.kind, &Finding::kind) == 0) Warn(warning);
  }
  const bool same = BaselineArguments(job) == BaselineArguments(informed);
  job = std::move(informed);
  result->config = job.baseline->candidates.back();
  return same ? result : std::nullopt;
}

}  // namespace autotune
