#include "probes/workloads/command/found_knobs.h"

#include <algorithm>

#include "probes/workloads/command/flag_guesses.h"
#include "probes/workloads/command/routing.h"
#include "search/domain/knob_table.h"
#include "search/domain/knobs.h"

namespace autotune {
namespace {

// True if the flag's value comes from a placeholder, or the flag itself from --map.
bool IsSetByUser(const ScriptFlag& flag, const UserCommand& command) {
  const auto is_flag = [&](const std::string& word) {
    return std::ranges::count(flag.spellings, word.substr(0, word.find('='))) > 0;
  };
  const UserCommand::Words& words = command.arguments;
  for (size_t i = 1; i < words.size(); ++i) {
    const bool has_placeholder = ParsePlaceholders(words[i], command.own_knobs).size() > 1;
    if (has_placeholder && (is_flag(words[i]) || is_flag(words[i - 1]))) return true;
  }
  for (const auto& [knob, meanings] : command.meanings) {
    for (const auto& [value, mapped] : meanings) {
      if (std::ranges::any_of(mapped, is_flag)) return true;
    }
  }
  return false;
}

Config ValuesSeen(const Measurement& run) {
  Config seen;
  for (const std::string& knob : FindableKnobs()) {
    if (const std::optional<Value> value = run.observed.ValueOf(knob)) seen[knob] = *value;
  }
  if (seen.contains(knob::kPersistentWorkers))
    seen.try_emplace(knob::kPrefetch, FindKnob(knob::kPrefetch)->default_value.value_or(2));
  if (run.padding_share > 0) seen[knob::kBatching] = "plain";
  return seen;
}

}  // namespace

const std::vector<std::string>& FindableKnobs() {
  static const std::vector<std::string> kKnobs = [] {
    std::vector<std::string> knobs;
    for (const Knob& knob : KnobTable()) {
      if (knob.is_findable) knobs.push_back(knob.name);
    }
    return knobs;
  }();
  return kKnobs;
}

FoundKnobs::FoundKnobs(const UserCommand& command, const Measurement& first_run,
                       const ChoicesByKnob& listed) {
  const Observed& observed = first_run.observed;
  // Without either, the hook has not seen the script.
  if (observed.script.switches.empty() && observed.keras.empty()) return;
  std::vector<ScriptFlag> flags = observed.script.flags;
  for (const ScriptFlag& typed : AssignmentsIn(command.arguments)) {
    const auto is_same = [&](const ScriptFlag& flag) {
      return flag.name == typed.name || std::ranges::count(flag.spellings, typed.spellings[0]) > 0;
    };
    const auto known = std::ranges::find_if(flags, is_same);
    if (known == flags.end()) {
      flags.push_back(typed);
    } else if (std::ranges::count(known->spellings, typed.spellings[0]) == 0) {
      known->spellings.push_back(typed.spellings[0]);  // Hydra wants the + that was typed.
    }
  }
  std::erase_if(flags, [&](const ScriptFlag& flag) { return IsSetByUser(flag, command); });

  Config seen = ValuesSeen(first_run);
  seen[knob::kReplicas] = Count(observed.knobs, knob::kReplicas);
  for (const std::string& knob : FindableKnobs()) {
    const bool environment_serves = FindKnob(knob)->is_environment && !observed.own_threads;
    if (command.Mentions(knob) || !seen.contains(knob) || environment_serves) continue;
    std::vector<Route> routes = GuessFlags(knob, flags, seen, observed.device == "cuda");
    for (const auto& [name, places] : observed.script.switches) {
      if (name != knob) continue;
      routes.push_back({.via = Route::kSwitch,
                        .today = seen.at(knob),
                        .dataset = FindKnob(knob)->is_of_loader ? observed.dataset : "",
                        .places = places});
    }
    std::erase_if(routes, [&](const Route& route) {
      const auto can_carry = [&](const Value& value) { return CanCarry(knob, route, value); };
      return listed.contains(knob) && !std::ranges::all_of(listed.at(knob).values, can_carry);
    });
    if (routes.empty()) continue;
    today_[knob] = seen.at(knob);
    candidates_[knob] = routes;
  }
}

Routes FoundKnobs::routes() const {
  Routes routes;
  for (const auto& [knob, candidates] : candidates_) {
    if (!candidates.empty()) routes[knob] = candidates.front();
  }
  return routes;
}

void FoundKnobs::Drop(KnobName knob) {
  std::vector<Route>& candidates = candidates_[knob];
  if (!candidates.empty()) candidates.erase(candidates.begin());
}

}  // namespace autotune
