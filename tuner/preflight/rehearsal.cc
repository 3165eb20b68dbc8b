#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tuner/preflight/checks.h"

namespace autotune {
namespace {

std::string Stage(const Observed& seen) {
  if (seen.doing == "evaluation") return "in or after evaluation";
  if (seen.doing == "checkpoint") return "in or after saving a checkpoint";
  if (seen.doing == "worst_batch") return "on the largest batch";
  return seen.epoch_cut_after ? "after its first epoch" : "later on";
}

std::string WhatWasMet(const Observed& seen) {
  std::vector<std::string> met;
  std::vector<std::string> missed;
  (seen.evaluations ? met : missed).emplace_back("evaluation");
  (seen.checkpoints ? met : missed).emplace_back("checkpoint");
  (seen.epochs_seen ? met : missed).emplace_back("second epoch");
  std::string well = met.empty() ? "" : fmt::format("Ran well: {}.", fmt::join(met, ", "));
  if (missed.empty()) return well;
  return fmt::format("{}{}It saw no {}, so if the run has one, that is untried.", well,
                     well.empty() ? "" : " ", fmt::join(missed, " and no "));
}

}  // namespace

bool CrashedInRehearsal(const Measurement& soak) {
  const std::string& state = soak.observed.rehearsal;
  return soak.status == Status::kFailed && (state == "begun" || state == "done");
}

Check CheckRehearsal(const Preflight& preflight) {
  if (preflight.soak && CrashedInRehearsal(preflight.soak->result)) {
    const Measurement& run = preflight.soak->result;
    return {Grade::kFail,
            fmt::format("The run would crash {}; mend this first. (If only the rehearsal's "
                        "shortcuts cause it, give --rehearse off.) In the rehearsal {}",
                        Stage(run.observed), run.message)};
  }
  const Soak* soak = preflight.good_soak();
  if (soak == nullptr) return Skipped(preflight.WhyNoGoodSoak());
  if (!preflight.job->traits().is_users_program)
    return Skipped("a built-in workload neither evaluates nor saves");
  const Observed& seen = soak->result.observed;
  if (!seen.rehearsal_error.empty()) {
    return {Grade::kWarn,
            "A rehearsal crashed, perhaps only because it cut an epoch or an evaluation short, and "
            "the run could not be followed that far without: " +
                seen.rehearsal_error};
  }
  if (!seen.is_hooked()) return Skipped("a rehearsal needs a Python script with PyTorch or Keras");
  if (seen.rehearsal.empty())
    return Skipped("a rehearsal writes checkpoints, so it needs the sandbox or --rehearse on");

  Check check{Grade::kPass, WhatWasMet(seen)};
  if (seen.rehearsal == "unfinished")
    check.Add(Grade::kWarn, "The rehearsal had not ended in time; a longer --soak waits longer.");
  const bool has_epochs = seen.epoch_steps && seen.run_steps > seen.epoch_steps;
  if (has_epochs && !seen.epoch_cut_after && !seen.evaluations && !seen.epochs_seen)
    check.Add(Grade::kWarn, "The epoch could not be ended early, so what follows it is untried.");
  if (!seen.not_rehearsed.empty()) {
    check.Add(seen.evaluations && seen.checkpoints ? Grade::kPass : Grade::kWarn,
              fmt::format("What {} does at an interval could not be brought forward, since the "
                          "interval is no variable.",
                          seen.not_rehearsed));
  }
  return check;
}

}  // namespace autotune
