#include "search/space/rules.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/humanize.h"
#include "search/domain/knob_table.h"
#include "search/domain/parallelism.h"

namespace autotune {
namespace {

std::optional<std::string> Contradiction(const Config& config) {
  if (Text(config, knob::kBackend) == "nccl" && Text(config, knob::kParameterDevice) == "cpu") {
    return "nccl moves only tensors that are on GPUs, and parameter_device=cpu keeps the weights "
           "on the host";
  }
  return std::nullopt;
}

std::optional<std::string> ViolationOfNodes(const Config& config, const Machine& machine,
                                            const WorkloadTraits& traits) {
  const int64_t nodes = Count(config, knob::kNodes);
  const int64_t replicas = Count(config, knob::kReplicas, nodes);
  if (nodes > machine.nodes) {
    return fmt::format("nodes={} is more than the {} that can be used", nodes,
                       Plural(machine.nodes, "host"));
  }
  const int64_t ranks = config.contains(knob::kReplicas) ? DevicesUsed(config) : nodes;
  if (ranks % nodes != 0) return "the replicas must divide evenly among the nodes";
  if (config.contains(knob::kReplicas) && traits.replicas_per_node &&
      replicas != nodes * *traits.replicas_per_node) {
    return "the command starts " + Plural(*traits.replicas_per_node, "replica") + " on each node";
  }
  return std::nullopt;
}

std::optional<std::string> ViolationOnGpus(const Config& config, int64_t gpus) {
  if (RanksPerNode(config) > gpus) {
    const int64_t each = DevicesUsed(config) / Count(config, knob::kReplicas);
    return fmt::format("replicas={} needs {} for each replica, and {} may be used",
                       Count(config, knob::kReplicas), each == 1 ? "a GPU" : Plural(each, "GPU"),
                       Plural(gpus * Count(config, knob::kNodes), "GPU"));
  }
  const std::string strategy = Text(config, knob::kStrategy);
  if (Text(config, knob::kParameterDevice) == "cpu" && !strategy.empty() &&
      strategy != "parameter_server") {
    return fmt::format("strategy={} updates the weights on the GPUs, not on parameter_device=cpu",
                       strategy);
  }
  return std::nullopt;
}

std::optional<std::string> ViolationOnCpus(const Config& config, const Machine& machine) {
  for (const Knob& knob : KnobTable()) {
    if (!knob.gpu_only.empty() && Text(config, knob.name) == knob.gpu_only) {
      return fmt::format("{}={} needs a GPU, and this job runs on the CPU", knob.name.view(),
                         knob.gpu_only);
    }
  }
  if (machine.max_replicas && RanksPerNode(config) > *machine.max_replicas) {
    return fmt::format("replicas={} is more than --gpus {}", Count(config, knob::kReplicas),
                       *machine.max_replicas);
  }
  return std::nullopt;
}

std::vector<Config> OneChangeAway(const std::vector<Config>& configs) {
  std::vector<Config> changed;
  std::set<Config> seen;
  for (const Config& config : configs) {
    for (const Knob& knob : KnobTable()) {
      if (!knob.is_reserved || !config.contains(knob.name)) continue;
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

std::optional<std::string> Violation(const Config& config, const Machine& machine,
                                     const WorkloadTraits& traits) {
  if (auto reason = Contradiction(config)) return reason;
  if (auto reason = ViolationOfNodes(config, machine, traits)) return reason;
  if (auto reason = machine.gpus > 0 ? ViolationOnGpus(config, machine.gpus)
                                     : ViolationOnCpus(config, machine)) {
    return reason;
  }
  for (const auto& [knob, values] : machine.missing_values) {
    if (values.contains(Text(config, knob))) {
      return fmt::format("{}={} is not available on this machine", knob, Text(config, knob));
    }
  }
  if (Count(config, knob::kBatchSize, traits.least_batch) < traits.least_batch) {
    return fmt::format(
        "at this image size the last feature map is one pixel, so BatchNorm needs a batch_size of "
        "at least {}",
        traits.least_batch);
  }
  return std::nullopt;
}

std::vector<Config> NearestValid(const Config& config, const Machine& machine,
                                 const WorkloadTraits& traits) {
  Machine assumed = machine;
  if (Contradiction(config)) assumed.gpus = std::max(machine.gpus, Count(config, knob::kReplicas));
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
      if (!Violation(other, assumed, traits) && std::ranges::none_of(changes, is_smaller_part)) {
        changes.push_back(change);
      }
    }
  }
  return changes;
}

int64_t CpusUsed(const Config& config, const WorkloadTraits& traits) {
  const int64_t ranks = RanksPerNode(config);
  const auto workers = static_cast<double>(ranks * Count(config, knob::kWorkers, 0));
  return ranks * Count(config, knob::kThreads) + static_cast<int64_t>(workers * traits.worker_cpus);
}

}  // namespace autotune
