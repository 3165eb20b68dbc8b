#pragma once

#include <c10/core/Device.h>
#include <c10/core/Event.h>

#include <chrono>
#include <optional>
#include <vector>

#include "probes/steps/protocol.h"

namespace autotune::worker {

enum class Phase : uint8_t { kInput, kCompute, kSync, kUpdate };

// Times the phases of one step. On a GPU it records events in the stream, so the host never waits
// for the device until Read.
class StepTimer {
 public:
  explicit StepTimer(c10::Device device);

  // The time since the previous mark, or since construction, was spent in `phase`.
  void Mark(Phase phase);

  // Waits for the last mark, then fills in the step's times.
  void Read(protocol::Step& step) const;

 private:
  struct Stamp {
    Phase phase;
    std::chrono::steady_clock::time_point time;
    std::optional<c10::Event> event;
  };

  c10::Device device_;
  std::vector<Stamp> stamps_;
};

}  // namespace autotune::worker
