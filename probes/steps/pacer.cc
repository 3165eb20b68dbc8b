#include "probes/steps/pacer.h"

#include <algorithm>
#include <cmath>

namespace autotune {

void Pacer::Finish(const protocol::Step& step) { last_ = step; }

bool Pacer::Extend() {
  constexpr double kSecondsAhead = 0.1;  // Short steps must not wait for autotune's next look.
  constexpr double kMostAhead = 1000;
  // A GPU that ran dry or a loader that could catch up would make the next step unlike the others.
  constexpr int64_t kQueuedSteps = 2;
  if (!last_) return false;
  const bool needs_queue = is_remote_ || last_->device_memory_bytes || last_->waiting_batches;
  const int64_t ahead = std::lround(std::min(kSecondsAhead / last_->step_seconds, kMostAhead));
  const int64_t wanted = last_->index + 2 + std::max(ahead, needs_queue ? kQueuedSteps : 0);
  if (wanted <= until_step_) return false;
  until_step_ = wanted;
  return true;
}

double Pacer::BacklogSeconds() const {
  return last_ ? static_cast<double>(until_step_ - last_->index - 1) * last_->step_seconds : 0;
}

}  // namespace autotune
