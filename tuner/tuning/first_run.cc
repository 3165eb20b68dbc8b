#include "tuner/tuning/first_run.h"

#include <algorithm>
#include <string>
#include <vector>

#include "probes/system/process/process_tree.h"
#include "search/domain/finding.h"
#include "search/domain/trial.h"
#include "tuner/tuning/trial_runner.h"

namespace autotune {

std::optional<Measurement> MakeFirstRun(Job& job, double seconds_allowed,
                                        TuningObserver& observer) {
  const auto today = [&] { return job.problem.baseline->candidates.back(); };
  const auto todays_arguments = [&] {
    return job.workload->CommandFor(today()).value_or(Command()).arguments;
  };
  const Trial trial{today(), Purpose::kExplore, seconds_allowed};
  observer.OnNote("running the command as it is today, until enough steps have been seen");
  observer.OnTrial(trial);
  std::optional<Measurement> result = job.workload->Start(ObservedBy(observer, job))->Run(trial);
  if (!result || !result->ok()) return result;

  const std::vector<std::string> arguments = todays_arguments();
  const std::vector<Finding> known = job.warnings;
  LearnFrom(*result, job);
  for (const Finding& warning : job.warnings) {
    if (std::ranges::count(known, warning.kind, &Finding::kind) == 0) observer.OnWarning(warning);
  }
  result->config = today();
  return todays_arguments() == arguments ? result : std::nullopt;
}

}  // namespace autotune
