#pragma once

#include <string>
#include <vector>

#include "search/analysis/scaling.h"
#include "search/domain/finding.h"
#include "search/domain/measurement.h"
#include "search/policy/recommendation.h"
#include "tuner/job/job.h"

namespace autotune {

// The result of one of the job's companions.
struct Comparison {
  std::string key;
  std::string label;
  Measurement result;
};

struct Evidence {
  const Job& job;
  const std::vector<Measurement>& probes;
  const Recommendation* recommendation = nullptr;  // Null for measure.
  double headroom = 0;
  double wall_seconds = 0;
  std::vector<Comparison> comparisons;
  Scaling scaling;

  // Null where there is none that ran.
  const Measurement* best() const;
  const Measurement* baseline() const;
  // The run that advice is about: the best, or else the fastest.
  const Measurement* subject() const;
  // Of those that tell their slowest rank.
  const Measurement* FastestAcrossNodes() const;
  // The good probes that keep to the limits on memory and batch.
  std::vector<Measurement> Eligible() const;
};

using Findings = std::vector<Finding>;

// The job's warnings, then what each group of rules finds.
Findings Diagnose(const Evidence& evidence);

// Only what the figures themselves show, for a table that no job ran.
Findings DiagnoseSpeed(const Evidence& evidence);

// What failed, and why nothing could be recommended.
void FindFailures(const Evidence& evidence, Findings& findings);
// How far the verdict can be trusted.
void FindDoubts(const Evidence& evidence, Findings& findings);
// Where the winner learns something else than the baseline.
void FindChangesToLearning(const Evidence& evidence, Findings& findings);
// Where a user's command did not do as it was told, and what its probes did not cover.
void FindCommandSurprises(const Evidence& evidence, Findings& findings);
// Hosts that were lost or slow, and whether more of them pay.
void FindOnCluster(const Evidence& evidence, Findings& findings);
// What holds the speed back.
void FindSlowPhases(const Evidence& evidence, Findings& findings);
void FindByComparison(const Evidence& evidence, Findings& findings);
void FindScaling(const Evidence& evidence, Findings& findings);
void FindBottlenecks(const Evidence& evidence, Findings& findings);

}  // namespace autotune
