#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "probes/protocol.h"
#include "search/measurement.h"
#include "search/trial.h"

namespace autotune {

// Joins the ranks' reports of one optimizer step: all their samples, in the slowest one's time.
class StepJoiner {
 public:
  // The whole step, once the last of `ranks` has reported it.
  std::optional<protocol::Step> Add(const protocol::Step& step, size_t ranks);

 private:
  std::map<int64_t, std::vector<protocol::Step>> waiting_;
};

// Decides where warm-up ends and when enough steps have been seen. It has no clock: time is what
// the steps say.
class Sampler {
 public:
  explicit Sampler(const Trial& trial) : trial_(trial) {}

  void Add(const protocol::Step& step) { steps_.push_back(step); }

  bool HasSample() const { return steps_.size() > 1; }
  bool Done() const;

  // Of the steps after warm-up. Needs HasSample().
  Measurement Summary() const;

 private:
  std::span<const protocol::Step> Steady() const;
  bool HasLost(std::span<const protocol::Step> steady) const;

  Trial trial_;
  std::vector<protocol::Step> steps_;
};

}  // namespace autotune
