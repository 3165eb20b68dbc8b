#pragma once

#include <memory>
#include <optional>

#include "probes/workloads/job.h"
#include "search/domain/measurement.h"
#include "search/estimate/traces.h"
#include "tuner/findings/evidence.h"
#include "tuner/tuning/observer.h"

namespace autotune {

// What a trace of the step adds to a real tune. A trace that fails, or that there is no time for,
// adds nothing. It is never stored.
class TracedHelp {
 public:
  TracedHelp(const Job& job, TuningObserver& observer);

  // For each width of precision, the least batch size whose activations alone exceed the memory
  // limit.
  std::vector<Config> TooLargeBatches(double seconds_allowed);

  // Nothing unless it ran on a GPU of the table.
  std::optional<PeakShare> ShareOfPeakIn(const Measurement& best, double seconds_allowed);

 private:
  // Whether so many traces can be made, and in time.
  bool MayTrace(int count, double seconds_allowed);
  double BytesOfActivations(const Config& config);

  const Job& job_;
  TuningObserver& observer_;
  std::shared_ptr<Traces> traces_;
};

// True if the config has the precision's width and the recomputation of one of these, and at least
// its batch size.
bool IsAmongTooLarge(const Config& config, const std::vector<Config>& too_large);

}  // namespace autotune
