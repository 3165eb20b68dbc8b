#include "search/space/knob_options.h"

#include <algorithm>
#include <span>

#include "base/given.h"
#include "base/input_error.h"
#include "base/names.h"
#include "search/domain/aliases.h"
#include "search/domain/knob_names.h"
#include "search/domain/knob_table.h"
#include "search/domain/knobs.h"
#include "search/domain/value.h"

namespace autotune {
namespace {

void FitKnob(const std::string& knob, const std::string& origin, const Survey& survey,
             std::span<Value> values) {
  const bool is_one_node = knob == knob::kNodes && values.size() == 1 && values.front() == Value(1);
  if (survey.refusals.contains(knob) && !is_one_node) throw InputError(survey.refusals.at(knob));
  RequireKnownKnob(knob, origin, survey.known);

  // Only here does it show whether a name that is not reserved means the knob of the table.
  const Knob* row = FindKnob(knob);
  if (row == nullptr || !survey.Takes(knob) || survey.bindings.at(knob).is_users_own) return;
  for (Value& value : values) {
    value = WithOrigin(Given<std::string>{ToString(value), origin},
                       [&](const std::string& text) { return ParseInDomain(*row, text); });
  }
}

}  // namespace

ChoicesByKnob KnobOptions::Named() const {
  ChoicesByKnob named;
  for (const ChoicesByKnob& row : rows) {
    for (const auto& [knob, choices] : row) {
      std::vector<Value>& values = named[knob].values;
      for (const Value& value : choices.values) {
        if (std::ranges::count(values, value) == 0) values.push_back(value);
      }
    }
  }
  for (const auto& [knob, choices] : listed) named[knob] = choices;
  return named;
}

void RequireKnownKnob(const std::string& knob, const std::string& origin,
                      const std::vector<std::string>& known) {
  if (std::ranges::count(known, knob) > 0) return;
  throw InputError(origin + ": " +
                   (FindKnob(knob) == nullptr ? UnknownName("knob", knob, known)
                                              : "this workload has no knob " + knob));
}

KnobOptions FitToSurvey(KnobOptions options, const Survey& survey) {
  const auto fit = [&](const std::string& knob, std::span<Value> values) {
    FitKnob(knob, options.origins[knob], survey, values);
  };
  // A workload with a config of its own records knobs that it cannot be given.
  if (options.tuned && survey.today) return options;
  for (const std::string& knob : survey.set_aside) {
    options.listed.erase(knob);
    for (ChoicesByKnob& row : options.rows) row.erase(knob);
  }
  for (auto& [knob, choices] : options.listed) fit(knob, choices.values);
  for (auto& [knob, value] : options.baseline) fit(knob, {&value, 1});
  for (ChoicesByKnob& row : options.rows) {
    for (auto& [knob, choices] : row) fit(knob, choices.values);
  }
  if (options.tuned) {
    for (auto& [knob, value] : *options.tuned) fit(knob, {&value, 1});
  }
  return options;
}

KnobOptions WithUsualNames(KnobOptions options, const std::vector<std::string>& known) {
  const auto rename = [&](auto& by_knob) {
    for (const auto& [name, value] : std::remove_reference_t<decltype(by_knob)>(by_knob)) {
      const std::string usual = KnobCalled(name);
      if (std::ranges::count(known, name) > 0 || std::ranges::count(known, usual) == 0) continue;
      if (by_knob.try_emplace(usual, value).second) by_knob.erase(name);
    }
  };
  rename(options.listed);
  rename(options.baseline);
  rename(options.origins);
  return options;
}

}  // namespace autotune
