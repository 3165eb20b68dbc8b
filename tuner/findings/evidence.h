#pragma once

#include <optional>
#include <string>
#include <vector>

#include "probes/workloads/common/workload.h"
#include "probes/workloads/job.h"
#include "search/analysis/scaling.h"
#include "search/domain/measurement.h"
#include "search/estimate/config_estimate.h"
#include "search/policy/recommendation.h"

namespace autotune {

// The result of one of the workload's companions.
struct Comparison {
  Companion::Kind kind;
  std::string label;
  Measurement result;
};

// All that a job's runs have shown. Findings are drawn from this and from nothing else.
struct Evidence {
  const Job& job;
  // One for each config. One that was timed again has those figures.
  std::vector<Measurement> probes;
  std::optional<Recommendation> recommendation;  // Only a tune has one.
  double wall_seconds = 0;
  std::vector<Comparison> comparisons;
  Scaling scaling;
  std::vector<std::string> audited;  // The knobs whose change in the best keeps the training.
  std::vector<Offer> offers;
  std::optional<PeakShare> peak_share;
  std::vector<Finding> dropped;  // The flags and switches that were given up, with the reasons.

  // Each of these four is null if there is no such run. Only a tune has a best and a baseline.
  const Measurement* best() const;
  const Measurement* baseline() const;
  // The run that advice is about: the best of a tune, or else the fastest.
  const Measurement* subject() const;
  // The fastest run on several nodes that names its slowest rank.
  const Measurement* FastestAcrossNodes() const;

  // The good probes that keep to the limits on memory and batch.
  std::vector<Measurement> Eligible() const;
};

}  // namespace autotune
