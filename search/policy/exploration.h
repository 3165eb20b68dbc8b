#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <limits>
#include <optional>
#include <set>

#include "search/domain/config.h"
#include "search/domain/trial.h"
#include "search/domain/value.h"
#include "search/policy/probe_log.h"
#include "search/policy/recommendation.h"
#include "search/policy/search_options.h"
#include "search/space/space.h"

namespace autotune {

// The first part of a search: finds the baseline, then probes what promises most until a gain has
// become unlikely or the time that is left is needed for confirming.
class Exploration {
 public:
  // All must outlive it. The log is to be told of each trial before the next.
  Exploration(const Space& space, const SearchOptions& options, const ProbeLog& log);

  // Nothing once it has stopped.
  std::optional<Trial> Next(double elapsed_seconds);
  void Stop(Stopped reason) { stopped_ = reason; }
  std::optional<Stopped> stopped() const { return stopped_; }

 private:
  using Subset = std::function<bool(const Config&)>;

  std::optional<Config> NextBaselineCandidate() const;
  std::optional<Config> NextLikeBestElsewhere(double elapsed_seconds);
  std::set<Value> NodeCounts() const;
  std::optional<Config> NextScalingReference(double elapsed_seconds) const;
  std::optional<Config> NextPromising(double elapsed_seconds);
  std::optional<Config> LiveBeforeStart(double chance_of_gain, double elapsed_seconds) const;
  void PlanComparisons();
  std::optional<Config> BestUntried(const Subset& subset, double elapsed_seconds) const;
  std::optional<double> LogMemoryCeiling() const;
  double ReservedSeconds() const;
  double SecondsToSee(const Config& config, double elapsed_seconds) const;
  bool MayBaselineBeCold() const;
  Trial MakeTrial(const Config& config, double elapsed_seconds) const;

  const Space& space_;
  const SearchOptions& options_;
  const ProbeLog& log_;
  std::optional<Stopped> stopped_;
  bool has_retimed_baseline_ = false;
  bool has_looked_elsewhere_ = false;
  std::deque<Subset> comparisons_;
  int64_t least_charged_ = std::numeric_limits<int64_t>::max();  // In the space.
};

}  // namespace autotune
