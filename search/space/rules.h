#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "search/domain/config.h"

// Every rule about which settings can run together is here.
namespace autotune {

// What the rules need to know of the workload and the machine. CPUs and GPUs are each node's.
struct Resources {
  int64_t cpus = 1;
  int64_t gpus = 0;                      // 0 when the job runs on the CPU.
  std::optional<int64_t> max_replicas;   // From --gpus, where the job fell back to the CPU.
  std::set<std::string> missing_values;  // As in "allocator=jemalloc": not to be had here.
  int64_t least_batch = 1;
  double worker_cpus = 1;  // What an input worker keeps busy: less if it mostly waits.
  int64_t nodes = 1;
  std::optional<int64_t> replicas_per_node;  // Of a command that cannot be told another count.
};

struct BatchLimits {
  std::optional<int64_t> global_batch;
  std::optional<int64_t> max_global_batch;

  bool Allow(int64_t total) const;
  std::optional<int64_t> Most() const { return global_batch ? global_batch : max_global_batch; }
};

// Why the config cannot run, or nothing. A contradiction is named before a lack of hardware.
std::optional<std::string> Violation(const Config& config, const Resources& resources);

// The smallest changes of strategy, device, backend, precision or allocator that make it valid.
// Where it contradicts itself, those that make it valid on some machine.
std::vector<Config> NearestValid(const Config& config, const Resources& resources);

// On each node.
int64_t CpusUsed(const Config& config, const Resources& resources);
// Possible, but never searched unless the user leaves nothing else.
inline bool Oversubscribes(const Config& config, const Resources& resources) {
  return CpusUsed(config, resources) > resources.cpus;
}

// Whether the knob changes anything in this config. Configs that differ only in others are one.
bool HasEffect(std::string_view knob, const Config& config);

}  // namespace autotune
