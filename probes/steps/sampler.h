#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "probes/steps/protocol.h"
#include "search/domain/measurement.h"
#include "search/domain/observed.h"
#include "search/domain/trial.h"

namespace autotune {

// Joins the ranks' reports of one optimizer step: all their samples, in the slowest one's time.
class StepJoiner {
 public:
  // The whole step, once the last of `ranks` has reported it.
  std::optional<protocol::Step> Add(const protocol::Step& step, size_t ranks);

 private:
  std::map<int64_t, std::vector<protocol::Step>> waiting_;
};

// The mean of these steps, with an interval from that many stretches of them.
Measurement MeanOf(std::span<const protocol::Step> steps, const Config& config,
                   size_t stretches = 10);

// Decides where warm-up ends and when enough steps have been seen. It has no clock: time is what
// the steps say.
class Sampler {
 public:
  // A user's command takes seconds to start, beside which a longer look costs little, and may warm
  // up over any number of steps. So it is watched `patiently`.
  explicit Sampler(const Trial& trial, bool patiently = false)
      : trial_(trial), patient_(patiently) {}

  // `seconds_covered` is the time since the last step, where that and not its own time says how
  // much has been seen, as for a figure that a command printed.
  void Add(const protocol::Step& step, double seconds_covered = 0);

  bool HasSample() const { return steps_.size() > 1; }
  // With `briefly`, even a patient look ends after a few steps, as they need only bear out another.
  bool Done(bool briefly = false) const;
  double seconds() const { return seconds_; }

  // The rest need HasSample().

  // False while the steps are still getting faster or slower, or after a lone stall.
  bool IsSettled() const;
  // Of the steps after warm-up.
  Measurement Summary() const;
  // What the steps of the warm-up took beyond their share, the first one apart.
  double WarmUpSeconds() const;
  // How long another look must be, to get past the warm-up and to meet two stalls.
  double SecondsToSettle() const;
  // The stalls among the steps that Summary() rests on, and the summary of the other steps.
  size_t StallCount() const;
  Measurement SummaryWithoutStalls() const;
  // True if these steps are enough to have met a stall, were they to come as often as in `earlier`.
  bool WouldMeetStallsOf(const Sampler& earlier) const;

 private:
  std::span<const protocol::Step> Warm() const;
  std::span<const protocol::Step> Level() const;
  std::span<const protocol::Step> Steady() const;
  bool HasLost(std::span<const protocol::Step> steady) const;

  Trial trial_;
  bool patient_;
  std::vector<protocol::Step> steps_;
  double seconds_ = 0;
  double seconds_covered_ = 0;
};

}  // namespace autotune
