#include "tuner/cli/options.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "base/input_error.h"
#include "base/names.h"
#include "base/strings.h"
#include "base/units.h"
#include "search/domain/knob_names.h"
#include "search/domain/knobs.h"

namespace autotune {
namespace {

void Insert(std::map<std::string, Setting>& settings, const std::string& name,
            const Setting& setting) {
  if (!settings.emplace(name, setting).second) {
    throw InputError(fmt::format("{}: {} is given twice", setting.origin, name));
  }
}

void InsertAssignment(std::map<std::string, Setting>& settings, const Setting& setting) {
  const size_t equals = setting.value.find('=');
  const std::string name = CanonicalName(setting.value.substr(0, equals));
  if (equals == std::string::npos || name.empty()) {
    throw InputError(
        fmt::format("{}: expected name=value, not '{}'", setting.origin, setting.value));
  }
  Insert(settings, name, {setting.value.substr(equals + 1), setting.origin});
}

}  // namespace

void Options::Add(const std::string& name, const Setting& setting) {
  if (name == "set") {
    InsertAssignment(knobs_, setting);
  } else if (name == "baseline") {
    // Also "batch_size=32,threads=2", and the spaced form in which configs are printed.
    std::string list = setting.value;
    if (std::ranges::count(list, '=') > 1) std::ranges::replace(list, ' ', ',');
    for (const std::string& part : Split(list, ',')) {
      if (!part.empty() || list.empty()) InsertAssignment(baseline_, {part, setting.origin});
    }
  } else {
    Insert(FindKnob(name) != nullptr ? knobs_ : values_, name, setting);
    if (name == knob::kNodes) Insert(values_, name, setting);
  }
}

void Options::Append(const std::string& name, const Setting& setting) {
  lists_.emplace_back(name, setting);
  values_.emplace(name, setting);
}

void Options::FillFrom(Options other) {
  // A flag also overrides the option that it excludes.
  if (Has("global_batch")) other.values_.erase("max_global_batch");
  if (Has("max_global_batch")) other.values_.erase("global_batch");
  const std::array<std::string, 4> workloads{"model", "model_file", "replay", "hf_model"};
  if (!words.empty() || std::ranges::any_of(workloads, [&](auto& name) { return Has(name); })) {
    for (const std::string& name : workloads) other.values_.erase(name);
  } else {
    words = other.words;
  }
  if (Has("input")) std::erase_if(other.lists_, [](auto& entry) { return entry.first == "input"; });
  lists_.insert(lists_.begin(), other.lists_.begin(), other.lists_.end());
  if (knobs_.contains(knob::kNodes)) other.values_.erase(knob::kNodes);
  values_.merge(other.values_);
  knobs_.merge(other.knobs_);
  baseline_.merge(other.baseline_);
}

std::optional<std::string> Options::Text(const std::string& name) const {
  return Parsed(name, [](const std::string& text) {
    if (text.empty()) throw InputError("the value is empty");
    return text;
  });
}

std::optional<Setting> Options::Typed(const std::string& name) const {
  if (!Text(name)) return std::nullopt;
  return values_.at(name);
}

std::vector<Setting> Options::TypedList(const std::string& name) const {
  std::vector<Setting> settings;
  for (const auto& [option, setting] : lists_) {
    if (option == name) settings.push_back(setting);
  }
  return settings;
}

std::optional<std::string> Options::OneOf(const std::string& name,
                                          const std::vector<std::string>& choices) const {
  return Parsed(name, [&](const std::string& text) { return ParseChoice(name, text, choices); });
}

bool Options::Flag(const std::string& name) const {
  const auto word = OneOf(name, {"true", "false", "yes", "no", "on", "off", "1", "0"});
  return word == "true" || word == "yes" || word == "on" || word == "1";
}

std::optional<int64_t> Options::Count(const std::string& name, int64_t least, int64_t most) const {
  return Parsed(name, [&](const std::string& text) { return ParseCount(text, least, most); });
}

std::optional<double> Options::Seconds(const std::string& name) const {
  return Parsed(name, ParseSeconds);
}

std::optional<double> Options::Bytes(const std::string& name) const {
  return Parsed(name, ParseBytes);
}

std::optional<double> Options::Fraction(const std::string& name) const {
  return Parsed(name, ParseFraction);
}

std::vector<std::string> Options::KnobNames() const {
  std::vector<std::string> names;
  for (const auto& [name, setting] : knobs_) names.push_back(name);
  return names;
}

std::vector<std::pair<std::string, std::string>> Options::TypedKnobValues() const {
  std::vector<std::pair<std::string, std::string>> values;
  for (const Settings& settings : {knobs_, baseline_}) {
    for (const auto& [name, setting] : settings) {
      for (const std::string& text : Split(setting.value, ',')) values.emplace_back(name, text);
    }
  }
  return values;
}

KnobOptions Options::Knobs() const {
  KnobOptions knobs;
  for (const auto& entry : baseline_) {
    knobs.baseline[entry.first] = WithOrigin(
        entry.second, [&](const std::string& text) { return ParseKnobValue(entry.first, text); });
    knobs.origins[entry.first] = entry.second.origin;
  }
  for (const auto& entry : knobs_) {
    knobs.listed[entry.first] = WithOrigin(
        entry.second, [&](const std::string& text) { return ParseChoices(entry.first, text); });
    knobs.origins[entry.first] = entry.second.origin;
  }
  return knobs;
}

void Options::Refuse(const std::vector<std::string>& names, const std::string& reason) const {
  for (const std::string& name : names) {
    if (Has(name)) throw InputError(fmt::format("{}: {}", values_.at(name).origin, reason));
  }
}

}  // namespace autotune
