#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "base/stopwatch.h"
#include "probes/workloads/job.h"
#include "search/domain/value.h"
#include "tuner/findings/evidence.h"
#include "tuner/tuning/observer.h"

namespace autotune {

struct TuneOptions {
  std::optional<double> budget_seconds;
  std::optional<size_t> max_probes;
  std::optional<size_t> confirm_rounds;
  std::optional<double> watch_seconds;
  bool is_fresh = false;  // Stored probes are not used.
  std::map<std::string, Value>
      limits_as_typed;  // The store keeps one result for each set of these.
};

struct TuneResult {
  Evidence evidence;          // It has a recommendation.
  std::set<Config> recalled;  // These probes came from the store.
  double planning_seconds = 0;
};

// The budget, unless a first run shows that more is needed. It is absent if there is no limit on
// time.
std::optional<double> PlannedBudget(const Job& job, const TuneOptions& options);

// Drives a search to its end on the job's workload and store. The budget counts from the start of
// `clock`. A first run may pose the job's problem anew. Throws InputError.
TuneResult Tune(Job& job, const TuneOptions& options, const Stopwatch& clock,
                TuningObserver& observer);

}  // namespace autotune
