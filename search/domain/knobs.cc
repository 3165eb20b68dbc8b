#include "search/domain/knobs.h"

#include <algorithm>
#include <cstdint>
#include <variant>

#include <fmt/format.h>

#include "base/input_error.h"
#include "base/names.h"
#include "base/strings.h"
#include "search/domain/aliases.h"

namespace autotune {

const Knob* FindKnob(KnobName name) {
  const auto found = std::ranges::find(KnobTable(), name, &Knob::name);
  return found == KnobTable().end() ? nullptr : &*found;
}

const Knob* FindReservedKnob(KnobName name) {
  const Knob* knob = FindKnob(name);
  return knob != nullptr && knob->is_reserved ? knob : nullptr;
}

std::vector<std::string> ReservedKnobNames() {
  std::vector<std::string> names;
  for (const Knob& knob : KnobTable()) {
    if (knob.is_reserved) names.push_back(knob.name);
  }
  return names;
}

std::vector<std::string> KnobsInOrder(const Config& config) {
  std::vector<std::string> names;
  for (const Knob& knob : KnobTable()) {
    if (knob.is_reserved && config.contains(knob.name)) names.push_back(knob.name);
  }
  for (const auto& [name, value] : config) {
    if (FindReservedKnob(name) == nullptr) names.push_back(name);
  }
  return names;
}

std::string ToString(const Config& config) {
  std::string text;
  for (const std::string& name : KnobsInOrder(config)) {
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", name, Text(config, name));
  }
  return text;
}

bool HasEffect(KnobName knob, const Config& config) {
  const Knob* row = FindKnob(knob);
  if (row == nullptr) return true;
  if (row->needs_peers && Count(config, knob::kReplicas, 2) == 1) return false;
  return row->has_effect == nullptr || row->has_effect(config);
}

bool SplitsBatch(KnobName knob) {
  const Knob* row = FindKnob(knob);
  return row != nullptr && row->changes == Changes::kBatch;
}

bool Compiles(KnobName knob) { return knob == knob::kCompile || knob == knob::kJitCompile; }

bool ChangesLearning(const Config& config, const Config& reference) {
  return GlobalBatch(config) != GlobalBatch(reference) ||
         std::ranges::any_of(KnobTable(), [&](const Knob& knob) {
           return knob.changes != Changes::kNothing && knob.changes != Changes::kBatch &&
                  Text(config, knob.name) != Text(reference, knob.name);
         });
}

Value ParseInDomain(const Knob& knob, std::string_view text) {
  if (knob.name == knob::kPrecision)
    return ParseChoice(knob.name.view(), UsualPrecision(text), knob.choices);
  if (!knob.choices.empty()) return ParseChoice(knob.name.view(), text, knob.choices);
  Value value = ParseValue(text);
  const int64_t* count = std::get_if<int64_t>(&value);
  if (count == nullptr || *count < knob.least || *count > knob.most) {
    throw InputError(fmt::format("{} must be a whole number from {} to {}, not '{}'",
                                 knob.name.view(), knob.least, knob.most, text));
  }
  return value;
}

Value ParseKnobValue(KnobName knob, std::string_view text) {
  text = Trim(text);
  if (text.empty()) throw InputError(knob.str() + " has an empty value");
  const Knob* reserved = FindReservedKnob(knob);
  return reserved != nullptr ? ParseInDomain(*reserved, text) : ParseValue(text);
}

Choices ParseChoices(KnobName knob, std::string_view text) {
  const size_t dots = text.find("..");
  if (dots != std::string_view::npos && ParseNumber(Trim(text.substr(0, dots)))) {
    const Value low = ParseKnobValue(knob, text.substr(0, dots));
    const Value high = ParseKnobValue(knob, text.substr(dots + 2));
    if (!std::holds_alternative<int64_t>(low) || !std::holds_alternative<int64_t>(high) ||
        low > high || std::get<int64_t>(low) < 0) {
      throw InputError(
          fmt::format("a range runs upwards between whole numbers, as in 8..512; {} has '{}'",
                      knob.view(), text));
    }
    return RangeOf(std::get<int64_t>(low), std::get<int64_t>(high));
  }
  constexpr int kMostListed = 1000;
  if (std::ranges::count(text, ',') >= kMostListed) {
    throw InputError(
        fmt::format("{} lists more than the limit of {} values", knob.view(), kMostListed));
  }
  Choices choices;
  for (const std::string& part : Split(text, ',')) {
    if (!choices.values.empty() && part.size() > 1 && part[0] == '0' &&
        part.find_first_not_of("0123456789") == std::string::npos) {
      throw InputError(
          fmt::format("in '{}' a comma separates values; write decimals with a point, and "
                      "thousands without a mark",
                      text));
    }
    const Value value = ParseKnobValue(knob, part);
    if (!choices.Allows(value)) choices.values.push_back(value);
  }
  return choices;
}

}  // namespace autotune
