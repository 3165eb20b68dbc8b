#pragma once

#include <optional>

#include "probes/command/metric.h"
#include "probes/event_listener.h"
#include "probes/process/memory_watch.h"
#include "probes/ranks.h"

namespace autotune {

class LocalRanks : public Ranks {
 public:
  LocalRanks(const Orders& orders, const std::filesystem::path& scratch);

  News Look(double now) override;

 private:
  std::filesystem::path log_;
  size_t commands_;
  EventListener listener_;
  std::optional<OutputTerminal> terminal_;
  ProcessTree tree_;
  MemoryWatch memory_;
};

}  // namespace autotune
