#include "probes/workloads/command/flag_guesses.h"

#include <algorithm>
#include <optional>
#include <regex>
#include <utility>

#include <fmt/format.h>

#include "base/strings.h"
#include "search/domain/knob_names.h"
#include "search/domain/value.h"

namespace autotune {
namespace {

using Flags = std::vector<ScriptFlag>;
using Words = Route::Words;

// Each pattern must match the end of a name, from the start of one of its words.
const ByKnob<std::string>& NamesOfKnobs() {
  static const ByKnob<std::string> kNames{
      {knob::kBatchSize, "(mini|micro)?batch(_?size)?(_per_\\w+|_train)?|bs|bsz|b"},
      {knob::kAccumulation, "\\w*accum\\w*|grad_acc\\w*|update_freq"},
      {knob::kWorkers, "\\w*workers?(_per_\\w+|_num)?|j|n_?cpus?|n(um)?_?threads"},
      {knob::kPrefetch, "prefetch(_factor)?"},
      {knob::kPersistentWorkers, "persistent_workers"},
      {knob::kPinMemory, "pin_mem(ory)?"},
      {knob::kLayout, "channels_last"},
      {knob::kCompile, "(torch)?compile(_model)?"},
      {knob::kStepsPerExecution, "steps_per_(execution|loop)"},
      {knob::kJitCompile, "jit(_compile)?|xla"},
      {knob::kRecompute,
       "(grad|gradient|activation|act)_(checkpoint(ing)?|ckpt)|checkpoint_activations|recompute"},
      {knob::kBatching, "group_by_length|sampling_strategy"},
      {knob::kPrecision, "bf16|fp16|amp|(amp_)?dtype|precision"}};
  return kNames;
}

bool IsNamed(const ScriptFlag& flag, const std::string& pattern) {
  constexpr size_t kLongestName = 200;
  const std::regex name("(^|[._])(" + pattern + ")$", std::regex::icase);
  return flag.name.size() < kLongestName &&
         std::regex_search(ReplaceAll(flag.name, "-", "_"), name);
}

bool TakesValue(const ScriptFlag& flag) { return flag.form == "separate" || flag.form == "joined"; }

std::string Spelling(const ScriptFlag& flag) {
  return std::ranges::max(flag.spellings, {}, &std::string::size);
}

Words Given(const ScriptFlag& flag, const std::string& value) {
  if (flag.form == "joined") return {Spelling(flag) + '=' + value};
  return {Spelling(flag), value};
}

// A route with no words yet, which replaces all flags that set the same variable as this one.
Route RouteThrough(const ScriptFlag& flag, const Flags& flags, const Value& today) {
  Route route{.via = Route::kFlag, .today = today, .flag = Spelling(flag)};
  for (const ScriptFlag& same : flags) {
    if (same.name != flag.name) continue;
    for (const std::string& spelling : same.spellings)
      route.replaces.push_back(spelling + (TakesValue(same) ? "=" : ""));
  }
  return route;
}

// Nothing if the flag's value is no truth value.
std::optional<Words> Turned(const ScriptFlag& flag, const Flags& flags, bool on) {
  on ^= IsNamed(flag, "(no|disable)_\\w+");
  if (TakesValue(flag)) {
    const std::string value = Lower(flag.value);
    if (value == "0" || value == "1") return Given(flag, on ? "1" : "0");
    if (!value.empty() && value != "true" && value != "false") return std::nullopt;
    const std::string word = on ? "True" : "False";
    return Given(flag, value == flag.value && !value.empty() ? Lower(word) : word);
  }
  for (const ScriptFlag& same : flags) {
    if (same.name == flag.name && same.form == (on ? "enables" : "disables"))
      return Words{Spelling(same)};
  }
  return Words();  // To leave it out turns it the other way.
}

std::optional<Route> CountRoute(KnobName knob, const ScriptFlag& flag, const Flags& flags,
                                const Config& seen) {
  Route route = RouteThrough(flag, flags, seen.at(knob));
  const Value value = ParseValue(flag.value);
  route.is_for_all_replicas = value != route.today;
  const bool may_be_unset = flag.value.empty() && knob == knob::kPrefetch;
  if (may_be_unset) route.is_for_all_replicas = false;
  const Value for_all = Count(seen, knob) * Count(seen, knob::kReplicas);
  if (!TakesValue(flag) || (route.is_for_all_replicas && value != for_all)) return std::nullopt;
  route.words[Route::kAnyCount] = Given(flag, "{}");
  return route;
}

// The flag's own word for a value, of those that mean it.
std::optional<std::string> WordAmong(const ScriptFlag& flag, const Words& meanings) {
  const auto word = std::ranges::find_first_of(meanings, flag.choices);
  return word != meanings.end() ? std::optional(*word) : std::nullopt;
}

std::optional<Route> TwoWayRoute(KnobName knob, const ScriptFlag& flag, const Flags& flags,
                                 const Config& seen) {
  std::pair<std::string, std::string> values{"off", "on"};
  if (knob == knob::kLayout) values = {"contiguous", "channels_last"};
  if (knob == knob::kBatching) values = {"plain", "by_length"};
  const bool is_on = Text(seen, knob) == values.second;
  const auto word = WordAmong(flag, {"group_by_length"});
  const std::optional<Words> words = word ? Given(flag, *word) : Turned(flag, flags, !is_on);
  if (!words || (knob == knob::kBatching && (Lower(flag.value) == "true" || flag.value == word)))
    return std::nullopt;
  Route route = RouteThrough(flag, flags, seen.at(knob));
  route.words[is_on ? values.first : values.second] = *words;
  return route;
}

// A flag whose value names the precision. Without a list of choices, today's value shows the style.
std::map<std::string, Words> WordsOfNamedPrecisions(ScriptFlag flag) {
  if (flag.choices.empty() && flag.value.find("float") != std::string::npos) {
    flag.choices = {"float32", "bfloat16", "float16"};
  } else if (flag.choices.empty() && (flag.value.find('-') != std::string::npos ||
                                      ParseNumber(flag.value) || IsNamed(flag, "trainer.\\w+"))) {
    flag.choices = {"32-true", "bf16-mixed", "16-mixed"};
  } else if (flag.choices.empty()) {
    flag.choices = {flag.value.empty() || flag.value == "no" ? "no" : "fp32", "bf16", "fp16"};
  }
  std::map<std::string, Words> words;
  for (const auto& [precision, meanings] :
       std::map<std::string, Words>{{"fp32", {"fp32", "float32", "32-true", "32", "no"}},
                                    {"bf16", {"bf16-mixed", "amp_bf16", "bf16", "bfloat16"}},
                                    {"fp16", {"16-mixed", "amp", "fp16", "float16", "16"}}}) {
    if (const auto word = WordAmong(flag, meanings)) words[precision] = Given(flag, *word);
  }
  return words;
}

std::optional<Route> PrecisionRoute(const ScriptFlag& flag, const Flags& flags, const Config& seen,
                                    bool on_gpus) {
  Route route = RouteThrough(flag, flags, seen.at(knob::kPrecision));
  if (IsNamed(flag, "dtype|precision") && TakesValue(flag)) {
    // A type with a longer name is that of some weights, or goes with a flag for autocast.
    if (IsNamed(flag, "\\w+_dtype|matmul_precision")) return std::nullopt;
    route.words = WordsOfNamedPrecisions(flag);
    return route;
  }
  const std::optional<Words> on = Turned(flag, flags, true);
  const std::optional<Words> off = Turned(flag, flags, false);
  if (!on || !off) return std::nullopt;
  const auto type = std::ranges::find_if(
      flags, [](const ScriptFlag& other) { return IsNamed(other, "amp_dtype"); });
  if (IsNamed(flag, "amp") && type != flags.end()) {
    std::ranges::copy(RouteThrough(*type, flags, {}).replaces, std::back_inserter(route.replaces));
    route.words = WordsOfNamedPrecisions(*type);
    for (auto& [precision, words] : route.words)
      words.insert(words.begin(), on->begin(), on->end());
  } else {
    // Unless it is told otherwise, autocast takes fp16 on a GPU and bf16 on a CPU.
    const bool is_fp16 = IsNamed(flag, "fp16") || (!IsNamed(flag, "bf16") && on_gpus);
    route.words[is_fp16 ? "fp16" : "bf16"] = *on;
  }
  route.words["fp32"] = *off;
  return route;
}

// The lower, the likelier.
int Doubt(KnobName knob, const ScriptFlag& flag) {
  if (IsNamed(flag, "\\w*(eval|val|test|infer)\\w*(\\.\\w+)*")) return 3;
  if (knob != knob::kPrecision) return 0;
  if (IsNamed(flag, "dtype")) return 2;
  return IsNamed(flag, "fp16") ? 1 : 0;
}

}  // namespace

std::string PatternOfFlagNames() {
  std::string pattern;
  for (const auto& [knob, names] : NamesOfKnobs()) pattern += (pattern.empty() ? "" : "|") + names;
  return "(^|[._-])(" + ReplaceAll(pattern, "_", "[_-]") + ")$";
}

std::vector<ScriptFlag> AssignmentsIn(const std::vector<std::string>& arguments) {
  Flags flags;
  for (const std::string& word : arguments) {
    const size_t equals = word.find('=');
    const size_t name = word.find_first_not_of("-+");
    if (equals == std::string::npos || name >= equals || word.find(' ') < equals) continue;
    flags.push_back({.name = word.substr(name, equals - name),
                     .spellings = {word.substr(0, equals)},
                     .form = "joined",
                     .value = word.substr(equals + 1)});
  }
  return flags;
}

std::vector<Route> GuessFlags(KnobName knob, const Flags& flags, const Config& seen, bool on_gpus) {
  if (!NamesOfKnobs().contains(knob) || !seen.contains(knob)) return {};
  Flags named;
  for (const ScriptFlag& flag : flags) {
    if (IsNamed(flag, NamesOfKnobs().at(knob)) && !IsNamed(flag, "amp_dtype") &&
        std::ranges::count(named, flag.name, &ScriptFlag::name) == 0) {
      named.push_back(flag);
    }
  }
  std::ranges::stable_sort(named, {}, [&](const ScriptFlag& flag) { return Doubt(knob, flag); });
  std::vector<Route> routes;
  for (const ScriptFlag& flag : named) {
    std::optional<Route> route;
    if (knob == knob::kPrecision) {
      route = PrecisionRoute(flag, flags, seen, on_gpus);
    } else if (std::holds_alternative<int64_t>(seen.at(knob))) {
      route = CountRoute(knob, flag, flags, seen);
    } else {
      route = TwoWayRoute(knob, flag, flags, seen);
    }
    if (route) routes.push_back(*route);
  }
  return routes;
}

}  // namespace autotune
