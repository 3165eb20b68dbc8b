#include "probes/worker/step_timer.h"

#include <ATen/DeviceAccelerator.h>

#include <array>

namespace autotune::worker {

StepTimer::StepTimer(c10::Device device) : device_(device) { Mark(Phase::kCompute); }

void StepTimer::Mark(Phase phase) {
  Stamp stamp{phase, std::chrono::steady_clock::now(), std::nullopt};
  if (device_.is_cuda()) {
    // BACKEND_DEFAULT is the flag that enables timing.
    stamp.event.emplace(device_.type(), c10::EventFlag::BACKEND_DEFAULT)
        .record(at::accelerator::getCurrentStream(device_.index()));
  }
  stamps_.push_back(std::move(stamp));
}

void StepTimer::Read(protocol::Step& step) const {
  if (const auto& last = stamps_.back().event) last->synchronize();
  std::array<double, 4> seconds{};
  for (size_t i = 1; i < stamps_.size(); ++i) {
    const Stamp& from = stamps_[i - 1];
    const Stamp& to = stamps_[i];
    seconds[static_cast<size_t>(to.phase)] +=
        from.event && to.event ? from.event->elapsedTime(*to.event) / 1000
                               : std::chrono::duration<double>(to.time - from.time).count();
  }
  const auto [input, compute, sync, update] = seconds;
  step.input_seconds = input;
  step.compute_seconds = compute;
  step.sync_seconds = sync;
  step.update_seconds = update;
  step.step_seconds = input + compute + sync + update;
}

}  // namespace autotune::worker
