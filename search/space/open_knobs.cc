#include "search/space/open_knobs.h"

#include <algorithm>
#include <string>
#include <vector>

#include "search/domain/config.h"
#include "search/domain/knob_names.h"
#include "search/domain/knob_table.h"
#include "search/domain/knobs.h"
#include "search/domain/searched_values.h"
#include "search/domain/value.h"

namespace autotune {
namespace {

Choices SearchedValues(const std::string& knob, const ChoicesByKnob& chosen, const Survey& survey,
                       const BatchLimits& limits) {
  // Replicas that cannot be set still change with the count of nodes.
  const bool follows_nodes = knob == knob::kReplicas && survey.traits.replicas_per_node;
  if (!survey.Takes(knob) && !follows_nodes) return {};
  const Binding binding = survey.Takes(knob) ? survey.bindings.at(knob) : Binding();
  if (binding.choices) return *binding.choices;
  const Knob& row = *FindKnob(knob);
  if (row.searched == nullptr) return {};
  const Config today = survey.today ? survey.today->config : Config();
  return row.searched(
      {row, *survey.machine, survey.traits, limits, today, chosen, binding.is_asked_for});
}

void IncludeValue(const Value& value, Choices& choices) {
  if (std::ranges::count(choices.values, value) > 0) return;
  choices.values.insert(std::ranges::upper_bound(choices.values, value), value);
  std::erase(choices.in_between, value);
}

}  // namespace

ChoicesByKnob WithSearchedValues(ChoicesByKnob listed, const Survey& survey,
                                 const BatchLimits& limits) {
  std::vector<std::string> knobs;
  if (survey.today) {
    knobs = KnobsInOrder(survey.today->config);
    if (!survey.today->config.contains(knob::kNodes)) listed.erase(knob::kNodes);
  } else {
    for (const auto& [knob, binding] : survey.bindings) knobs.push_back(knob);
  }
  for (const std::string& knob : InOrderOfChoice(knobs)) {
    if (listed.contains(knob)) continue;
    Choices choices = SearchedValues(knob, listed, survey, limits);
    if (survey.today) IncludeValue(survey.today->config.at(knob), choices);
    if (!choices.values.empty()) listed[knob] = choices;
  }
  return listed;
}

ChoicesByKnob WithTodaysValues(ChoicesByKnob listed, const Survey& survey,
                               const BatchLimits& limits) {
  const Config& today = survey.today->config;
  for (const auto& [knob, value] : today) {
    const bool is_asked_for = survey.Takes(knob) && survey.bindings.at(knob).is_asked_for;
    if (!is_asked_for && knob != knob::kNodes) continue;
    const bool splits_batch =
        limits.global_batch && (knob == knob::kAccumulation || knob == knob::kBatchSize);
    // Other counts of nodes keep today's replicas on each.
    const bool follows_nodes =
        knob == knob::kReplicas && listed.contains(knob::kNodes) &&
        listed.at(knob::kNodes).values != std::vector<Value>{Count(today, knob::kNodes)};
    listed.try_emplace(knob, splits_batch || follows_nodes
                                 ? SearchedValues(knob, listed, survey, limits)
                                 : Choices{{value}});
  }
  return listed;
}

}  // namespace autotune
