#include <algorithm>

#include <fmt/format.h>

#include "base/humanize.h"
#include "search/domain/knobs.h"
#include "search/domain/objective.h"
#include "tuner/findings/findings.h"

namespace autotune {
namespace {

using Overhead = std::optional<double> Measurement::*;

double ShareOf(const Measurement& run, Overhead overhead) {
  return (run.*overhead).value_or(0) / SecondsAllTold(run);
}

// The subject, if the overhead takes this share of it. Otherwise the fastest config that would beat
// the subject without it, and else null.
const Measurement* HeldBackBy(Overhead overhead, double share, const Evidence& evidence) {
  const Measurement* subject = evidence.subject();
  if (ShareOf(*subject, overhead) >= share) return subject;
  const Measurement* found = nullptr;
  double fastest = (1 + kTie) * WorkRate(*subject);
  for (const Measurement& probe : evidence.probes) {
    if (!probe.ok() || ShareOf(probe, overhead) < share) continue;
    const double without = WorkRate(probe) / (1 - ShareOf(probe, overhead));
    if (without > fastest) found = &probe;
    fastest = std::max(fastest, without);
  }
  return found;
}

// It begins with the config, unless that is the one that all findings are about.
Finding Describe(const char* kind, const Measurement& run, Overhead overhead,
                 const std::string& doing, const std::string& remedy, const Evidence& evidence) {
  const double share = ShareOf(run, overhead);
  const Config changes = Difference(run.config, evidence.subject()->config);
  return {.kind = kind,
          .message = fmt::format(
              "{}{:.0f}% of the time goes to {}. Without that, {} samples/s would be {}. {}",
              changes.empty() ? "" : "With " + ToString(changes) + ", ", 100 * share, doing,
              FormatNumber(run.samples_per_second),
              FormatNumber(run.samples_per_second / (1 - share)), remedy),
          .share = share};
}

std::string EvaluationRemedy(const Observed& seen) {
  const std::string& place = seen.evaluation_place;
  return fmt::format("Evaluate less often{}, on fewer samples, or in larger batches.",
                     place.empty() ? "" : " (" + place + " sets how often)");
}

bool KeepsWorkers(const Measurement& run) {
  return Text(run.config, knob::kPersistentWorkers) == "on";
}

void FindEpochOverhead(const Evidence& evidence, Findings& findings) {
  const Measurement* run = HeldBackBy(&Measurement::epoch_change_seconds, 0.1, evidence);
  if (run == nullptr) return;
  // Another config is not worth naming if its cure has been tried too.
  if (run != evidence.subject() && std::ranges::any_of(evidence.probes, KeepsWorkers)) return;
  const double seconds = run->epoch_change_seconds.value_or(0) *
                         static_cast<double>(run->observed.epoch_steps.value_or(1));
  const bool restarts = Count(run->observed.knobs, knob::kWorkers, 0) > 0 && !KeepsWorkers(*run);
  findings.push_back(Describe(
      "epoch_overhead", *run, &Measurement::epoch_change_seconds,
      fmt::format("the change of epoch, which takes {}", FormatSeconds(seconds)),
      restarts ? "The loader's workers start anew for each epoch, unless the DataLoader has "
                 "persistent_workers=True."
               : "Look at what the script does between epochs, or make the epochs longer.",
      evidence));
}

}  // namespace

void FindCostsBesideSteps(const Evidence& evidence, Findings& findings) {
  constexpr double kBoundShare = 0.2;
  const Measurement* subject = evidence.subject();
  if (subject == nullptr) return;
  if (ShareOf(*subject, &Measurement::evaluation_seconds) >= kBoundShare) {
    findings.push_back(Describe("evaluation_bound", *subject, &Measurement::evaluation_seconds,
                                "evaluation", EvaluationRemedy(subject->observed), evidence));
  }
  if (ShareOf(*subject, &Measurement::checkpoint_seconds) >= kBoundShare) {
    findings.push_back(Describe("checkpoint_bound", *subject, &Measurement::checkpoint_seconds,
                                "saving checkpoints", "Save less often.", evidence));
  }
  FindEpochOverhead(evidence, findings);
  if (const Measurement* run = HeldBackBy(&Measurement::recompile_seconds, 0.1, evidence)) {
    findings.push_back(Describe(
        "recompiling", *run, &Measurement::recompile_seconds,
        "torch.compile, which compiles again and again",
        "Pad to a few fixed shapes, or compile with dynamic=True. TORCH_LOGS=recompiles says why.",
        evidence));
  }
}

}  // namespace autotune
