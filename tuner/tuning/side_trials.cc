#include "tuner/tuning/side_trials.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "base/stopwatch.h"
#include "probes/workloads/common/workload.h"
#include "search/analysis/node_costs.h"
#include "search/analysis/scaling.h"
#include "search/domain/config.h"
#include "search/domain/knob_names.h"
#include "search/domain/knobs.h"
#include "search/domain/measurement.h"
#include "search/domain/trial.h"
#include "search/domain/value.h"
#include "search/policy/cost_model.h"
#include "search/space/space.h"

namespace autotune {

bool HasSideTrials(const Job& job) {
  const Dimension* replicas = job.problem.space.FindDimension(knob::kReplicas);
  return !job.workload->Companions().empty() ||
         (job.survey.Takes(knob::kReplicas) && replicas != nullptr &&
          std::ranges::min(replicas->levels) != Value(1));
}

std::vector<CostTrial> TrialsOfCosts(const Measurement& run) {
  const auto without = [&](const std::string& modes) {
    return Trial{.config = run.config, .purpose = Purpose::kConfirm, .without = modes};
  };
  std::vector<CostTrial> trials;
  if (const std::string& modes = run.observed.debug_modes; !modes.empty())
    trials.push_back({Companion::kWithoutDebugging, "without debugging", without(modes)});
  if (IsEmulated(run.observed))
    trials.push_back({Companion::kWithoutAutocast, "without autocast", without("autocast")});
  return trials;
}

void RunCompanions(TrialRunner& runner, double seconds_left, Evidence& evidence) {
  const Stopwatch clock;
  const Measurement* subject = evidence.subject();
  if (subject == nullptr) return;
  for (const Companion& companion : evidence.job.workload->Companions()) {
    if (const auto result =
            runner.RunCompanion(companion, *subject, seconds_left - clock.Seconds()))
      evidence.comparisons.push_back({companion.kind, companion.label, *result});
  }
}

void RunSideTrials(TrialRunner& runner, double seconds_left, Evidence& evidence) {
  const Stopwatch clock;
  const Job& job = evidence.job;
  const Measurement* subject = evidence.subject();
  if (subject == nullptr) return;
  for (auto& [kind, label, trial] : TrialsOfCosts(*subject)) {
    trial.seconds_allowed = seconds_left - clock.Seconds();
    if (trial.seconds_allowed < SecondsToRepeat(*subject)) break;
    if (const auto result = runner.RunAside(trial, "the same " + label))
      evidence.comparisons.push_back({kind, label, *result});
  }

  evidence.scaling.nodes = CostsByNodes(evidence.Eligible(), evidence.best(), job.objective);
  std::vector<Measurement> results = evidence.probes;
  const std::optional<Config> reference = ScalingReference(results, evidence.best());
  if (!reference) return;
  for (const Config& single : MissingSingles(results, *reference)) {
    const Config changes = Difference(single, *reference);
    if (!std::ranges::all_of(changes,
                             [&](const auto& knob) { return job.survey.Takes(knob.first); }))
      continue;
    const auto result = runner.RunAside({single, Purpose::kExplore, seconds_left - clock.Seconds()},
                                        ToString(changes) + " for the scaling table");
    if (result && result->ok()) results.push_back(*result);
  }
  AddReplicaTables(results, *reference, evidence.scaling);
}

}  // namespace autotune
