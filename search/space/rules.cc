#include "search/space/rules.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/humanize.h"
#include "search/domain/knobs.h"

namespace autotune {
namespace {

std::optional<std::string> Contradiction(const Config& config) {
  if (Text(config, "backend") == "nccl" && Text(config, "parameter_device") == "cpu") {
    return "nccl moves only tensors that are on GPUs, and parameter_device=cpu keeps the weights "
           "on the host";
  }
  return std::nullopt;
}

int64_t LocalReplicas(const Config& config) { return PerNode(Count(config, "replicas"), config); }

std::optional<std::string> ViolationOfNodes(const Config& config, const Resources& resources) {
  const int64_t nodes = Count(config, "nodes");
  const int64_t replicas = Count(config, "replicas", nodes);
  if (nodes > resources.nodes) {
    return fmt::format("nodes={} is more than the {} that can be used", nodes,
                       Plural(resources.nodes, "host"));
  }
  if (replicas % nodes != 0) return "the replicas must divide evenly among the nodes";
  if (config.contains("replicas") && resources.replicas_per_node &&
      replicas != nodes * *resources.replicas_per_node) {
    return "the command starts " + Plural(*resources.replicas_per_node, "replica") +
           " on each node";
  }
  return std::nullopt;
}

std::optional<std::string> ViolationOnGpus(const Config& config, int64_t gpus) {
  if (LocalReplicas(config) > gpus) {
    return fmt::format("replicas={} needs a GPU for each replica, and {} may be used",
                       Count(config, "replicas"), Plural(gpus * Count(config, "nodes"), "GPU"));
  }
  const std::string strategy = Text(config, "strategy");
  if (Text(config, "parameter_device") == "cpu" && !strategy.empty() &&
      strategy != "parameter_server") {
    return fmt::format("strategy={} updates the weights on the GPUs, not on parameter_device=cpu",
                       strategy);
  }
  return std::nullopt;
}

std::optional<std::string> ViolationOnCpus(const Config& config, const Resources& resources) {
  for (const auto& [knob, value] :
       {std::pair{"backend", "nccl"}, {"parameter_device", "gpu"}, {"precision", "tf32"}}) {
    if (Text(config, knob) == value) {
      return fmt::format("{}={} needs a GPU, and this job runs on the CPU", knob, value);
    }
  }
  if (resources.max_replicas && LocalReplicas(config) > *resources.max_replicas) {
    return fmt::format("replicas={} is more than --gpus {}", Count(config, "replicas"),
                       *resources.max_replicas);
  }
  return std::nullopt;
}

std::vector<Config> OneChangeAway(const std::vector<Config>& configs) {
  std::vector<Config> changed;
  std::set<Config> seen;
  for (const Config& config : configs) {
    for (const Knob& knob : BuiltInKnobs()) {
      if (!config.contains(knob.name)) continue;
      for (const std::string& choice : knob.choices) {
        Config other = config;
        other[knob.name] = choice;
        if (seen.insert(other).second) changed.push_back(other);
      }
    }
  }
  return changed;
}

}  // namespace

bool BatchLimits::Allow(int64_t total) const {
  return total == global_batch.value_or(total) && total <= max_global_batch.value_or(total);
}

std::optional<std::string> Violation(const Config& config, const Resources& resources) {
  if (auto reason = Contradiction(config)) return reason;
  if (auto reason = ViolationOfNodes(config, resources)) return reason;
  if (auto reason = resources.gpus > 0 ? ViolationOnGpus(config, resources.gpus)
                                       : ViolationOnCpus(config, resources)) {
    return reason;
  }
  for (const char* knob : {"allocator", "precision"}) {
    const std::string setting = fmt::format("{}={}", knob, Text(config, knob));
    if (resources.missing_values.contains(setting)) {
      return setting + " is not available on this machine";
    }
  }
  if (Count(config, "batch_size", resources.least_batch) < resources.least_batch) {
    return fmt::format(
        "at this image size the last feature map is one pixel, so BatchNorm needs a batch_size of "
        "at least {}",
        resources.least_batch);
  }
  return std::nullopt;
}

std::vector<Config> NearestValid(const Config& config, const Resources& resources) {
  Resources assumed = resources;
  if (Contradiction(config)) assumed.gpus = std::max(resources.gpus, Count(config, "replicas"));
  std::vector<Config> reached{config};
  std::vector<Config> changes;
  // A change of backend can call for a change of strategy, so look one step past the nearest.
  for (int distance = 1; distance <= 3 && changes.size() < 2; ++distance) {
    reached = OneChangeAway(reached);
    for (const Config& other : reached) {
      const Config change = Difference(other, config);
      const auto is_part = [&](const Config& smaller) {
        return std::ranges::all_of(smaller,
                                   [&](const auto& entry) { return change.contains(entry.first); });
      };
      const auto is_smaller_part = [&](const Config& found) {
        return found == change || (found.size() < change.size() && is_part(found));
      };
      if (!Violation(other, assumed) && std::ranges::none_of(changes, is_smaller_part)) {
        changes.push_back(change);
      }
    }
  }
  return changes;
}

int64_t CpusUsed(const Config& config, const Resources& resources) {
  const int64_t replicas = LocalReplicas(config);
  const auto workers = static_cast<double>(replicas * Count(config, "workers", 0));
  return replicas * Count(config, "threads") +
         static_cast<int64_t>(workers * resources.worker_cpus);
}

bool HasEffect(std::string_view knob, const Config& config) {
  const Knob* built_in = FindKnob(knob);
  if (built_in != nullptr && built_in->needs_peers && Count(config, "replicas", 2) == 1) {
    return false;
  }
  if (knob == "bucket_mb" && config.contains("strategy")) {
    return Text(config, "strategy") == "replicated";
  }
  return knob != "prefetch" || Count(config, "workers") > 0;
}

}  // namespace autotune
