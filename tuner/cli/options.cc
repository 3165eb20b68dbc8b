#include "tuner/cli/options.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <variant>

#include "base/names.h"
#include "base/strings.h"
#include "base/units.h"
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
  const size_t equals = setting.text.find('=');
  const std::string name = CanonicalName(setting.text.substr(0, equals));
  if (equals == std::string::npos || name.empty()) {
    throw InputError(
        fmt::format("{}: expected name=value, not '{}'", setting.origin, setting.text));
  }
  Insert(settings, name, {setting.text.substr(equals + 1), setting.origin});
}

void RequireKnown(const std::string& knob, const std::vector<std::string>& known) {
  if (std::ranges::count(known, knob) > 0) return;
  if (FindKnob(knob) == nullptr) throw InputError(UnknownName("knob", knob, known));
  throw InputError(fmt::format("this workload has no knob {}", knob));
}

}  // namespace

void Options::Add(const std::string& name, const Setting& setting) {
  if (name == "set") {
    InsertAssignment(knobs_, setting);
  } else if (name == "baseline") {
    // Also "batch_size=32,threads=2", and the spaced form in which configs are printed.
    std::string list = setting.text;
    if (std::ranges::count(list, '=') > 1) std::ranges::replace(list, ' ', ',');
    for (const std::string& part : Split(list, ',')) {
      if (!part.empty() || list.empty()) InsertAssignment(baseline_, {part, setting.origin});
    }
  } else {
    Insert(FindKnob(name) != nullptr ? knobs_ : values_, name, setting);
    if (name == "nodes") Insert(values_, name, setting);
  }
}

void Options::Append(const std::string& name, const Setting& setting) {
  lists_.emplace_back(name, setting);
  values_.emplace(name, setting);
}

void Options::Replace(const std::string& name, const std::optional<std::string>& text) {
  if (!text) {
    values_.erase(name);
    return;
  }
  values_.try_emplace(name, Setting{"", name}).first->second.text = *text;
}

void Options::FillFrom(Options other) {
  // A flag also overrides the option that it excludes.
  if (Has("global_batch")) other.values_.erase("max_global_batch");
  if (Has("max_global_batch")) other.values_.erase("global_batch");
  const std::array<std::string, 3> workloads{"model", "model_file", "replay"};
  if (!words.empty() || std::ranges::any_of(workloads, [&](auto& name) { return Has(name); })) {
    for (const std::string& name : workloads) other.values_.erase(name);
  } else {
    words = other.words;
  }
  if (Has("input")) std::erase_if(other.lists_, [](auto& entry) { return entry.first == "input"; });
  lists_.insert(lists_.begin(), other.lists_.begin(), other.lists_.end());
  if (knobs_.contains("nodes")) other.values_.erase("nodes");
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

std::optional<std::string> Options::OneOf(const std::string& name,
                                          const std::vector<std::string>& choices) const {
  return Parsed(name, [&](const std::string& text) {
    std::string choice = CanonicalName(text);
    if (std::ranges::count(choices, choice) == 0)
      throw InputError(UnknownName(name, text, choices));
    return choice;
  });
}

bool Options::Flag(const std::string& name) const {
  const auto word = OneOf(name, {"true", "false", "yes", "no", "on", "off", "1", "0"});
  return word == "true" || word == "yes" || word == "on" || word == "1";
}

std::optional<int64_t> Options::Count(const std::string& name, int64_t least, int64_t most) const {
  return Parsed(name, [&](const std::string& text) {
    const Value value = ParseValue(Trim(text));
    const int64_t* count = std::get_if<int64_t>(&value);
    if (count == nullptr || *count < least || *count > most) {
      throw InputError(
          fmt::format("expected a whole number from {} to {}, not '{}'", least, most, text));
    }
    return *count;
  });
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
      for (const std::string& text : Split(setting.text, ',')) values.emplace_back(name, text);
    }
  }
  return values;
}

std::optional<Choices> Options::Knob(const std::string& name) const {
  if (!knobs_.contains(name)) return std::nullopt;
  Choices choices = WithOrigin(knobs_.at(name),
                               [&](const std::string& text) { return ParseChoices(name, text); });
  // Like --gpus, --nodes N says what a live tune may use.
  const bool is_limit = name == "nodes" && Has(name) && subcommand == "tune" && !Has("replay");
  if (is_limit && !choices.is_range && choices.values.size() == 1) {
    choices = RangeOf(1, std::get<int64_t>(choices.values.front()));
    choices.in_between.clear();
  }
  return choices;
}

ChoicesByKnob Options::Knobs(const std::vector<std::string>& known) const {
  ChoicesByKnob knobs;
  for (const auto& entry : knobs_) {
    WithOrigin(entry.second,
               [&](const std::string& /*text*/) { RequireKnown(entry.first, known); });
    knobs[entry.first] = Knob(entry.first).value_or(Choices());
  }
  return knobs;
}

Config Options::BaselineKnobs(const std::vector<std::string>& known) const {
  Config config;
  for (const auto& entry : baseline_) {
    config[entry.first] = WithOrigin(entry.second, [&](const std::string& text) {
      RequireKnown(entry.first, known);
      return ParseKnobValue(entry.first, text);
    });
  }
  return config;
}

void Options::Refuse(const std::vector<std::string>& names, const std::string& reason) const {
  for (const std::string& name : names) {
    if (Has(name)) throw InputError(fmt::format("{}: {}", values_.at(name).origin, reason));
  }
}

}  // namespace autotune
