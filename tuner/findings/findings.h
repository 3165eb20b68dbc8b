#pragma once

#include <vector>

#include "search/domain/finding.h"
#include "tuner/findings/evidence.h"

namespace autotune {

using Findings = std::vector<Finding>;

// The job's warnings, then what each group of rules finds.
Findings Diagnose(const Evidence& evidence);

// Only what the figures themselves show, for a table that no job ran.
Findings DiagnoseSpeed(const Evidence& evidence);

// What failed, and why nothing could be recommended.
void FindFailures(const Evidence& evidence, Findings& findings);
// How far the recommendation can be trusted.
void FindDoubts(const Evidence& evidence, Findings& findings);
// Where the winner learns something else than the baseline.
void FindChangesToLearning(const Evidence& evidence, Findings& findings);
// Where a user's command did not do as it was told, and what its probes did not cover.
void FindCommandSurprises(const Evidence& evidence, Findings& findings);
// Hosts that were lost or slow, and whether more of them pay.
void FindOnCluster(const Evidence& evidence, Findings& findings);
// Evaluation, checkpoints, the change of epoch or compiling that take too much of the run.
void FindCostsBesideSteps(const Evidence& evidence, Findings& findings);
// What the user's script wastes: samples, slow lines, padding and modes that were left on.
void FindInScript(const Evidence& evidence, Findings& findings);
// What to lower where a run needs too much memory, if that is not the training batch; or else "".
std::string WhatNeedsTheMemory(const Observed& seen);
// A phase that takes too much of the step.
void FindSlowPhases(const Evidence& evidence, Findings& findings);
// What the runs beside the tune show: other data, or the same model built in.
void FindByComparison(const Evidence& evidence, Findings& findings);
// How the speed grows with the replicas.
void FindScaling(const Evidence& evidence, Findings& findings);
// What the batch, the memory and the CPUs allow.
void FindBottlenecks(const Evidence& evidence, Findings& findings);

}  // namespace autotune
