#pragma once

#include <cstdint>
#include <optional>

#include "probes/steps/protocol.h"

namespace autotune {

// Decides how far ahead the ranks may run. They wait at that step, which gives autotune a step at
// which all of them can switch to another config, with no race and no wasted long step.
class Pacer {
 public:
  // Every trial needs a step to warm up and one to count.
  static constexpr int64_t kFirstSteps = 2;

  // Over a network, leave to go on takes longer to arrive.
  explicit Pacer(bool is_remote) : is_remote_(is_remote) {}

  // The ranks may begin the steps before this index.
  int64_t until_step() const { return until_step_; }

  // Notes a step that all ranks have finished.
  void Finish(const protocol::Step& step);

  // Allows further steps, since the trial needs more. False if those were allowed already.
  bool Extend();

  // Allows the first steps of the next trial.
  void BeginTrial() { until_step_ += kFirstSteps; }

  // The time that the steps will take which are allowed and not finished.
  double BacklogSeconds() const;

 private:
  bool is_remote_;
  int64_t until_step_ = kFirstSteps;
  std::optional<protocol::Step> last_;
};

}  // namespace autotune
