#include "tuner/tuning/measure.h"

#include <algorithm>
#include <limits>
#include <optional>
#include <vector>

#include "search/domain/measurement.h"
#include "search/space/space.h"
#include "tuner/tuning/side_trials.h"
#include "tuner/tuning/trial_runner.h"

namespace autotune {
namespace {

// A config that failed in any round has failed.
Measurement Combine(const std::vector<Measurement>& runs) {
  const auto failure = std::ranges::find_if_not(runs, &Measurement::ok);
  if (failure != runs.end()) return *failure;
  return runs.size() == 1 ? runs.front() : Pool(runs);
}

std::vector<Measurement> TakeTurns(const Space& configs, size_t rounds, double watch_seconds,
                                   TrialRunner& runner) {
  std::vector<std::vector<Measurement>> runs(configs.size());
  for (size_t turn = 0; turn < rounds * configs.size(); ++turn) {
    // Every other round runs backwards, so that a drift of the host favours no config.
    const size_t place = turn % configs.size();
    const size_t index = turn / configs.size() % 2 == 0 ? place : configs.size() - 1 - place;
    if (!runs[index].empty() && !runs[index].back().ok()) continue;
    const auto result = runner.Run({.config = configs.At(index), .seconds_to_see = watch_seconds});
    if (!result) break;
    runs[index].push_back(*result);
  }
  std::vector<Measurement> results;
  for (const auto& own : runs) {
    if (!own.empty()) results.push_back(Combine(own));
  }
  return results;
}

}  // namespace

Evidence Measure(const Job& job, size_t rounds, double watch_seconds, TuningObserver& observer) {
  const Space& configs = job.problem.space;
  TrialRunner runner(job, observer);
  observer.OnPlan(configs, std::nullopt, rounds * configs.size());
  Evidence evidence{job, TakeTurns(configs, rounds, watch_seconds, runner)};
  RunCompanions(runner, std::numeric_limits<double>::infinity(), evidence);
  RunSideTrials(runner, std::numeric_limits<double>::infinity(), evidence);
  return evidence;
}

}  // namespace autotune
