#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "probes/ranks/local/ranks.h"
#include "probes/steps/event_listener.h"
#include "probes/steps/metric.h"
#include "probes/system/process/memory_watch.h"
#include "probes/system/process/process_tree.h"

namespace autotune {

class LocalRanks : public Ranks {
 public:
  LocalRanks(const LaunchSpec& spec, const std::filesystem::path& scratch);

  RankStatus Poll(double now) override;
  void Send(const std::string& line) override { listener_.SendToAll(line); }

 private:
  std::filesystem::path log_;
  std::filesystem::path framework_mark_;  // The hook makes it.
  bool has_framework_ = false;
  size_t commands_;
  EventListener listener_;
  std::optional<OutputTerminal> terminal_;
  ProcessTree tree_;
  MemoryWatch memory_;
  std::optional<WriteWatch> writes_;
};

}  // namespace autotune
