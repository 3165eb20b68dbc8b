#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "search/domain/config.h"

namespace autotune {

// What a job may use, as far as the choice of a config depends on it. CPUs and GPUs are each
// node's.
struct Machine {
  int64_t cpus = 1;
  int64_t cores = 1;  // Fewer than the CPUs where those are hardware threads.
  int64_t gpus = 0;   // 0 when the job runs on the CPU.
  int64_t nodes = 1;
  bool is_cluster = false;              // Its nodes are reached through a launcher.
  std::optional<int64_t> max_replicas;  // From --gpus, where the job fell back to the CPU.
  // For knobs such as precision: the values that run at full speed here.
  ByKnob<std::vector<std::string>> native_values;
  // For knobs such as allocator: the values that cannot run here at all.
  ByKnob<std::set<std::string>> missing_values;
};

}  // namespace autotune
