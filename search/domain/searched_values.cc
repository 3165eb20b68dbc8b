#include "search/domain/searched_values.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <set>
#include <utility>

#include "search/domain/knob_table.h"

namespace autotune {

namespace {

std::vector<int64_t> CountsOf(const ChoicesByKnob& chosen, KnobName knob) {
  if (!chosen.contains(knob)) return {1};
  std::vector<int64_t> counts;
  for (const Value& value : chosen.at(knob).values) counts.push_back(std::get<int64_t>(value));
  return counts;
}

// How many of the chosen replicas a node may get.
std::set<int64_t> ReplicasPerNode(const ChoicesByKnob& chosen) {
  std::set<int64_t> counts;
  for (const int64_t nodes : CountsOf(chosen, knob::kNodes)) {
    for (const int64_t replicas : CountsOf(chosen, knob::kReplicas)) {
      counts.insert((replicas + nodes - 1) / nodes);
    }
  }
  return counts;
}

}  // namespace

std::vector<std::string> InOrderOfChoice(std::vector<std::string> knobs) {
  std::ranges::stable_sort(knobs, {}, [](const std::string& name) {
    return std::pair(name != knob::kNodes,
                     std::ranges::find(KnobTable(), KnobName(name), &Knob::name));
  });
  return knobs;
}

// The halvings and doublings of today's size, or else the doublings of the least.
Choices SearchedBatchSizes(const SearchScope& scope) {
  constexpr int64_t kAboveUsual = 32;
  const int64_t usual = Count(scope.today, knob::kBatchSize, scope.traits.usual_batch);
  // A global batch that is held may be split among fewer replicas than today's.
  const int64_t replicas = scope.limits.global_batch ? 1 : Count(scope.today, knob::kReplicas);
  const int64_t data_per_replica =
      scope.traits.dataset_size.value_or(std::numeric_limits<int64_t>::max()) / replicas;
  const int64_t largest = std::clamp<int64_t>(
      std::min(scope.limits.Most().value_or(kAboveUsual * usual), data_per_replica), 1,
      scope.knob.most);
  if (scope.limits.global_batch || !scope.today.contains(knob::kBatchSize)) {
    return RangeOf(std::min(scope.traits.least_batch, largest), largest);
  }
  Choices sizes = RangeOf(usual, std::max(usual, largest));
  for (int64_t size = usual / 2; size >= scope.traits.least_batch; size /= 2) {
    sizes.values.insert(sizes.values.begin(), size);
  }
  return sizes;
}

// With a free global batch, more accumulation would always look faster.
Choices SearchedAccumulations(const SearchScope& scope) {
  return DoublingsOf(1, std::min(scope.limits.Most().value_or(1), scope.knob.most));
}

Choices SearchedNodes(const SearchScope& scope) {
  if (!scope.machine.is_cluster && !scope.is_asked_for) return {};
  return DoublingsOf(1, scope.machine.nodes);
}

// On each of the chosen counts of nodes, up to its GPUs, or else up to its CPUs.
Choices SearchedReplicas(const SearchScope& scope) {
  const Machine& machine = scope.machine;
  Choices local =
      scope.on_gpus()
          ? RangeOf(1, machine.gpus)
          : DoublingsOf(1, std::min(machine.cpus, machine.max_replicas.value_or(machine.cpus)));
  if (scope.traits.replicas_per_node) local = {{*scope.traits.replicas_per_node}};
  const auto on_all_nodes = [&](const std::vector<Value>& counts) {
    std::set<Value> totals;
    for (const int64_t nodes : CountsOf(scope.chosen, knob::kNodes)) {
      for (const Value& count : counts) totals.emplace(nodes * std::get<int64_t>(count));
    }
    return totals;
  };
  Choices replicas = Among(on_all_nodes(local.values));
  std::ranges::set_difference(on_all_nodes(local.in_between), replicas.values,
                              std::back_inserter(replicas.in_between));
  replicas.is_range = true;
  return replicas;
}

// The doublings, and the even shares of the cores and of the hardware threads.
Choices SearchedThreads(const SearchScope& scope) {
  const Machine& machine = scope.machine;
  const std::set<int64_t> per_node = ReplicasPerNode(scope.chosen);
  if (!scope.uses_cpus()) {
    // Each replica gets its share of the cores, or one thread if the loader needs them.
    const int64_t replicas = std::clamp<int64_t>(machine.gpus, 1, *per_node.rbegin());
    return {{scope.traits.dataset_size ? 1 : std::max<int64_t>(1, machine.cores / replicas)}};
  }
  std::set<int64_t> threads;
  for (int64_t count = 1; count <= machine.cpus; count *= 2) threads.insert(count);
  for (const int64_t replicas : per_node) {
    for (const int64_t cpus : {machine.cores, machine.cpus}) {
      threads.insert(std::max<int64_t>(1, cpus / replicas));
    }
  }
  return Among(threads);
}

// The way through the host is tried only when the user asks for it.
Choices SearchedParameterDevices(const SearchScope& scope) {
  if (scope.is_asked_for) return Among(scope.knob.choices);
  return scope.on_gpus() ? Choices{{"gpu"}} : Choices();
}

// Weights on the host need Gloo.
Choices SearchedBackends(const SearchScope& scope) {
  if (scope.is_asked_for) return Among(scope.knob.choices);
  if (!scope.on_gpus()) return {};
  const auto devices = scope.chosen.find(knob::kParameterDevice);
  const bool on_host = devices != scope.chosen.end() && devices->second.Allows("cpu");
  return on_host ? Choices{{"nccl", "gloo"}} : Choices{{"nccl"}};
}

Choices NativeValues(const SearchScope& scope) {
  const auto native = scope.machine.native_values.find(scope.knob.name);
  return native != scope.machine.native_values.end() ? Among(native->second) : Choices();
}

}  // namespace autotune
