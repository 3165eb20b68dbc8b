#pragma once

#include "probes/workloads/job.h"
#include "tuner/findings/evidence.h"
#include "tuner/tuning/trial_runner.h"

namespace autotune {

// The trials that follow the search or the listed configs, so that the result has something to be
// compared with.

// Whether some are sure to be needed: for a companion, or for the single replica that a scaling
// table needs and the space lacks.
bool HasSideTrials(const Job& job);

// Adds the companions' results to the evidence.
void RunCompanions(TrialRunner& runner, double seconds_left, Evidence& evidence);

// Adds the costs of what slows the run, and the scaling tables. What these lack is timed for as
// long as there are seconds left.
void RunSideTrials(TrialRunner& runner, double seconds_left, Evidence& evidence);

// A run like `run` without what is known to slow it, with the kind and the label of that
// comparison.
struct CostTrial {
  Companion::Kind kind;
  std::string label;
  Trial trial;
};
std::vector<CostTrial> TrialsOfCosts(const Measurement& run);

}  // namespace autotune
