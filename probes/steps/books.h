#pragma once

#include <optional>
#include <vector>

#include "probes/steps/protocol.h"
#include "probes/steps/sampler.h"
#include "search/domain/measurement.h"
#include "search/domain/trial.h"

namespace autotune {

// Books every second of a probe, and works out from that what the whole run will take. It has no
// clock: time is what the steps say.
class Books {
 public:
  // Sampler explains `patiently` and `seconds_covered`.
  Books(const Trial& trial, bool patiently);

  void Add(const protocol::Step& step, double seconds_covered = 0);

  bool HasSample() const { return first_epoch_.HasSample() || later_epochs_.HasSample(); }
  // True once the steady steps are known, and nothing that may recur is still in doubt.
  bool HasSeenEnough(const Observed& seen) const;
  // True once so many rehearsals are over, and the steps after the last have been seen.
  bool HasRehearsed(size_t count) const;

  // Needs HasSample(). `seen` has the lengths of an epoch and of the run, where those are known.
  Measurement Summary(const Observed& seen) const;
  void ObserveBatches(size_t replica_count, Observed& observed) const;

 private:
  bool StartsEpoch(size_t index) const;
  bool IsOrdinary(size_t index) const;
  // True until the later epochs have shown whether the first one's stalls go on. Needs their
  // sample.
  bool AwaitsStall() const;
  bool HasSeenLaterEpochs() const;
  // The ordinary steps of the whole epochs after the first, if those are most of what was seen.
  std::vector<protocol::Step> WholeEpochs() const;
  std::optional<Measurement> LaterEpochs() const;
  bool HasUnevenSteps() const;

  Trial trial_;
  bool patient_;
  std::vector<protocol::Step> steps_;
  Sampler first_epoch_;
  Sampler later_epochs_;
  double seconds_ = 0;  // Since the first step, without compiling.
  double seconds_covered_ = 0;
  size_t rehearsals_ = 0;
  double seconds_since_rehearsal_ = 0;
  bool has_rehearsed_epoch_ = false;
};

}  // namespace autotune
