#include "probes/workloads/command/today.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/environment.h"
#include "base/strings.h"
#include "probes/ranks/cluster/launcher.h"
#include "probes/workloads/command/placeholders.h"
#include "search/domain/config.h"
#include "search/domain/knob_names.h"
#include "search/domain/knob_table.h"
#include "search/domain/knobs.h"
#include "search/domain/parallelism.h"
#include "search/domain/value.h"
#include "search/domain/workload_traits.h"

namespace autotune {
namespace {

// `settled` has the knobs whose values are known already.
Value CustomaryValue(const std::string& knob, const ChoicesByKnob& listed, const Config& settled,
                     const Machine& machine) {
  if (knob == knob::kBatchSize) return WorkloadTraits().usual_batch;
  if (knob == knob::kNodes) {
    if (!listed.contains(knob)) return machine.nodes;
    return std::min(Value(machine.nodes), std::ranges::max(listed.at(knob).values));
  }
  if (knob == knob::kReplicas) {
    const int64_t devices =
        Count(settled, knob::kNodes) * std::max(machine.gpus, machine.max_replicas.value_or(1));
    return std::max<int64_t>(1, devices / DevicesUsed(settled));
  }
  if (knob == knob::kThreads) {
    const std::optional<double> inherited = ParseNumber(Environment("OMP_NUM_THREADS"));
    if (inherited >= 1) return static_cast<int64_t>(*inherited);
    return std::max<int64_t>(1, machine.cores / PerNode(DevicesUsed(settled), settled));
  }
  const Knob* row = FindReservedKnob(knob);
  return row != nullptr && row->default_value ? *row->default_value : Value(1);
}

}  // namespace

Today FindToday(const UserCommand& command, const KnobOptions& knobs, const ChoicesByKnob& mapped,
                const Observed& seen, const Machine& machine) {
  Today today{.config = knobs.baseline,
              .is_seen = !seen.steps_by.empty(),
              .global_batch = seen.global_batch};
  Config& config = today.config;
  ChoicesByKnob named = knobs.Named();
  named.insert(mapped.begin(), mapped.end());
  const auto assume = [&](const std::string& knob) {
    if (!command.Takes(knob) || config.contains(knob)) return;
    Value value = CustomaryValue(knob, knobs.listed, config, machine);
    // A placeholder starts from one of the values that the user named for it.
    if (named.contains(knob) && command.Mentions(knob) &&
        (FindReservedKnob(knob) == nullptr || !named.at(knob).Allows(value))) {
      value = named.at(knob).values.front();
    }
    config[knob] = value;
    today.assumed.push_back(knob);
  };

  for (const Knob& knob : KnobTable()) {
    if (knob.is_always_recorded && !command.Mentions(knob.name) && seen.knobs.contains(knob.name)) {
      config.try_emplace(knob.name, seen.knobs.at(knob.name));
    }
  }

  // The nodes come before the other knobs, whose defaults may be for each node.
  if (const auto nodes = command.NodesToday()) config.try_emplace(knob::kNodes, *nodes);
  assume(knob::kNodes);
  // Left to itself, srun spreads its tasks over the whole allocation.
  if (IsSrun(command.arguments)) {
    config.try_emplace(knob::kNodes, Count(seen.knobs, knob::kNodes, machine.nodes));
  }

  // So do the devices that each replica spans.
  for (const Placeholder& placeholder : command.Placeholders()) {
    for (const KnobName knob : {knob::kTensorParallel, knob::kPipelineParallel}) {
      if (placeholder.today && !placeholder.is_product() &&
          placeholder.knobs == std::vector<std::string>{knob}) {
        config.try_emplace(knob, ParseKnobValue(knob, *placeholder.today));
      }
    }
  }
  const auto says_replicas = [](const Placeholder& placeholder) {
    return placeholder.today && placeholder.knobs == std::vector<std::string>{knob::kReplicas};
  };
  if (std::ranges::none_of(command.Placeholders(), says_replicas)) assume(knob::kReplicas);
  config = DefaultsOf(command, config);
  for (const std::string& knob : command.KnownKnobs()) assume(knob);
  return today;
}

}  // namespace autotune
