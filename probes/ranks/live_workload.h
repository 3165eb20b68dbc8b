#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include "probes/ranks/bound_trial.h"
#include "probes/ranks/running_workload.h"
#include "probes/ranks/started_ranks.h"
#include "search/domain/measurement.h"
#include "search/domain/trial.h"

namespace autotune {

// Serves trials with real processes. Where the ranks can switch, one start serves several trials.
class LiveWorkload : public RunningWorkload {
 public:
  using Bind = std::function<BoundTrial(const Trial&)>;

  LiveWorkload(Bind bind, Supervision supervision)
      : bind_(std::move(bind)), supervision_(std::move(supervision)) {}

  // A failure may be the fault of an earlier trial in the same processes, or of a host. In those
  // cases the trial is run once more, in new processes on the hosts that still answer.
  std::optional<Measurement> Run(const Trial& trial) override;

  // The processes of the latest trial, if it went well and its Process asks for them to be held.
  std::unique_ptr<StartedRanks> TakeRanks() { return std::move(ranks_); }

 private:
  std::optional<Measurement> RunOnce(const Trial& trial, const BoundTrial& bound, bool switches);

  Bind bind_;
  Supervision supervision_;
  std::unique_ptr<StartedRanks> ranks_;  // Between trials, only ranks that are meant for another.
};

}  // namespace autotune
