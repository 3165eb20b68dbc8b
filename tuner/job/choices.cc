#include "tuner/job/choices.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "probes/workloads/table/table.h"

namespace autotune {
namespace {

// Says what became of values that the user listed and that no config has.
void WarnOfLeftOut(const ChoicesByKnob& given, const BuiltSpace& built, Job& job) {
  Config missing;
  for (const Dimension& dimension : built.space.dimensions()) {
    const auto listed = given.find(dimension.name);
    if (listed == given.end() || listed->second.is_range) continue;
    for (const Value& value : listed->second.values) {
      if (std::ranges::count(dimension.levels, value) > 0) continue;
      const std::string earlier = Text(missing, dimension.name);
      missing[dimension.name] = (earlier.empty() ? "" : earlier + ",") + ToString(value);
    }
  }
  if (missing.empty()) return;
  std::string reasons;
  for (const std::string& reason : built.left_out) reasons += "; " + reason;
  job.warnings.push_back(
      {"left_out", fmt::format("No config has {}. Mixes are left out where they miss the global "
                               "batch or a knob has no effect{}.",
                               ToString(missing), reasons)});
}

std::vector<std::string> NamesOf(const ChoicesByKnob& choices) {
  std::vector<std::string> names;
  for (const auto& [name, values] : choices) names.push_back(name);
  return names;
}

// The knobs of each row of --at, joined by those of the flags.
std::vector<ChoicesByKnob> ListedMixes(const Options& options, const ChoicesByKnob& given,
                                       const std::vector<std::string>& known) {
  const auto path = options.Text("at");
  if (!path) return {given};
  std::vector<ChoicesByKnob> mixes;
  for (const Config& row : ReadConfigs(*path)) {
    Options cells;
    for (const auto& [knob, value] : row) cells.Add("set", {knob + "=" + ToString(value), *path});
    mixes.push_back(given);
    mixes.back().merge(cells.Knobs(known));
  }
  return mixes;
}

std::vector<int64_t> CountsOf(const ChoicesByKnob& chosen, const std::string& knob) {
  if (!chosen.contains(knob)) return {1};
  std::vector<int64_t> counts;
  for (const Value& value : chosen.at(knob).values) counts.push_back(std::get<int64_t>(value));
  return counts;
}

}  // namespace

Choices NodeChoices(const Resources& resources) {
  Choices nodes = RangeOf(1, resources.nodes);
  nodes.in_between.clear();
  return nodes;
}

Choices ReplicaChoices(const Resources& resources, const ChoicesByKnob& chosen) {
  Choices local =
      RangeOf(1, resources.gpus > 0
                     ? resources.gpus
                     : std::min(resources.cpus, resources.max_replicas.value_or(resources.cpus)));
  if (resources.gpus == 0) local.in_between.clear();
  if (resources.replicas_per_node) local = {{*resources.replicas_per_node}};
  const auto on_all_nodes = [&](const std::vector<Value>& counts) {
    std::set<Value> totals;
    for (const int64_t nodes : CountsOf(chosen, "nodes")) {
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

std::set<int64_t> ReplicasPerNode(const ChoicesByKnob& chosen) {
  std::set<int64_t> counts;
  for (const int64_t nodes : CountsOf(chosen, "nodes")) {
    for (const int64_t replicas : CountsOf(chosen, "replicas"))
      counts.insert((replicas + nodes - 1) / nodes);
  }
  return counts;
}

Choices ThreadChoices(const Hardware& hardware, const ChoicesByKnob& chosen) {
  std::set<int64_t> threads;
  for (int64_t count = 1; count <= hardware.cpus; count *= 2) threads.insert(count);
  for (const int64_t replicas : ReplicasPerNode(chosen)) {
    for (const int64_t cpus : {hardware.cores, hardware.cpus})
      threads.insert(std::max<int64_t>(1, cpus / replicas));
  }
  return Among(threads);
}

Choices AccumulationChoices(const BatchLimits& limits) {
  // With a free global batch, more accumulation would always look faster.
  Choices accumulation =
      RangeOf(1, std::min(limits.Most().value_or(1), FindKnob("accumulation")->most));
  accumulation.in_between.clear();
  return accumulation;
}

Choices PrecisionChoices(const Hardware& hardware) {
  if (hardware.gpus.empty()) return Among(hardware.cpu_precisions);
  return Among(NativePrecisions(std::ranges::min(hardware.gpus, {}, &Gpu::capability)));
}

void SetSpace(const SpaceRequest& request, const ChoicesByKnob& given, Job& job) {
  BuiltSpace built = BuildSpace(request);
  WarnOfLeftOut(given, built, job);
  job.space = std::move(built.space);
}

void SetListedSpace(const Options& options, const ChoicesByKnob& given,
                    const std::vector<std::string>& known,
                    const std::function<SpaceRequest(const ChoicesByKnob&)>& request_for,
                    const BaselineDefaults& defaults, Job& job) {
  for (const ChoicesByKnob& listed : ListedMixes(options, given, known)) {
    SpaceRequest request = request_for(listed);
    request.in_between = false;
    request.oversubscribe = true;
    const BuiltSpace built = BuildSpace(request);
    WarnOfLeftOut(listed, built, job);
    for (const Config& config : FillWithDefaults(built.space, NamesOf(listed), defaults)) {
      job.space.Add(config);
    }
  }
}

bool IsAllowed(const Config& config, const ChoicesByKnob& given) {
  return std::ranges::all_of(given, [&](const auto& knob) {
    return !config.contains(knob.first) || knob.second.Allows(config.at(knob.first));
  });
}

}  // namespace autotune
