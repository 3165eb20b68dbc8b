#include "probes/workloads/command/routing.h"

#include <algorithm>
#include <optional>

#include <fmt/format.h>

#include "base/input_error.h"
#include "base/json.h"
#include "base/strings.h"
#include "search/domain/knobs.h"

namespace autotune {
namespace {

using Words = Route::Words;

// What comes before the script belongs to Python or to a launcher, which have flags of their own.
size_t FirstArgumentOfScript(const Words& arguments) {
  for (size_t i = 1; i < arguments.size(); ++i) {
    if (arguments[i].ends_with(".py") || arguments[i - 1] == "-m") return i + 1;
  }
  return 1;
}

// How many of the arguments from this place on are one of the route's flags, with its value.
size_t LengthOfFlagAt(const Words& arguments, size_t place, const Route& route) {
  const std::string& word = arguments[place];
  for (const std::string& flag : route.replaces) {
    if (word == flag || (flag.ends_with('=') && word.starts_with(flag))) return 1;
    if (word + '=' != flag || !flag.starts_with('-')) continue;
    const bool has_value = place + 1 < arguments.size() && !arguments[place + 1].starts_with('-');
    return has_value ? 2 : 1;
  }
  return 0;
}

Words WordsOfFlag(const std::string& knob, const Route& route, const Config& config) {
  if (route.words.contains(Text(config, knob))) return route.words.at(Text(config, knob));
  const int64_t factor = route.is_for_all_replicas ? Count(config, knob::kReplicas) : 1;
  Words words = route.words.at(Route::kAnyCount);
  for (std::string& word : words)
    word = ReplaceAll(word, "{}", std::to_string(factor * Count(config, knob)));
  return words;
}

// The flag stays where the user typed it, since a subcommand or a list of overrides may follow.
void ReplaceFlag(const Route& route, const Words& words, Words& arguments) {
  std::optional<size_t> typed_at;
  for (size_t i = FirstArgumentOfScript(arguments); i < arguments.size();) {
    const auto length = static_cast<ptrdiff_t>(LengthOfFlagAt(arguments, i, route));
    if (length == 0) {
      ++i;
      continue;
    }
    const auto flag = arguments.begin() + static_cast<ptrdiff_t>(i);
    arguments.erase(flag, flag + length);
    typed_at = i;
  }
  arguments.insert(arguments.begin() + static_cast<ptrdiff_t>(typed_at.value_or(arguments.size())),
                   words.begin(), words.end());
}

}  // namespace

bool CanCarry(KnobName knob, const Route& route, const Value& value) {
  if (value == route.today) return true;
  if (route.via == Route::kFlag) {
    return route.words.contains(ToString(value)) ||
           (route.words.contains(Route::kAnyCount) && std::holds_alternative<int64_t>(value));
  }
  const Knob* row = FindKnob(knob);
  if (row == nullptr) return false;
  if (row->choices.empty()) return std::holds_alternative<int64_t>(value);
  // A switch cannot scale the script's loss, as fp16 needs.
  return std::ranges::count(row->choices, ToString(value)) > 0 && value != Value("fp16");
}

Config RoutedChanges(const Routes& routes, const Config& config) {
  Config changes;
  for (const auto& [knob, route] : routes) {
    if (route.is_found() && config.contains(knob) && config.at(knob) != route.today)
      changes[knob] = config.at(knob);
  }
  return changes;
}

void ApplyRoutes(const Routes& routes, const Config& config, Command& command) {
  Json switches = Json::object();
  for (const auto& [knob, value] : RoutedChanges(routes, config)) {
    const Route& route = routes.at(knob);
    if (!CanCarry(knob, route, value)) {
      throw InputError(
          fmt::format("the {} for {} cannot set it to {}", route.via, knob, ToString(value)));
    }
    if (route.via == Route::kFlag) {
      ReplaceFlag(route, WordsOfFlag(knob, route, config), command.arguments);
      continue;
    }
    std::visit([&, &name = knob](const auto& plain) { switches[name] = plain; }, value);
    if (!route.dataset.empty()) switches["dataset"] = route.dataset;
  }
  if (!switches.empty()) command.environment[kSwitchesVariable] = Dump(switches);
}

void AddHookToPath(const std::filesystem::path& folder, EnvironmentChanges& environment) {
  const std::string others =
      environment.contains("PYTHONPATH") ? environment["PYTHONPATH"] : Environment("PYTHONPATH");
  environment["PYTHONPATH"] = folder.string() + (others.empty() ? "" : ":" + others);
}

}  // namespace autotune
