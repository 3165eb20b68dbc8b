#include "probes/workloads/table/headings.h"

#include <algorithm>
#include <optional>
#include <regex>

#include "base/names.h"
#include "base/strings.h"
#include "probes/workloads/table/cells.h"
#include "search/domain/aliases.h"
#include "search/domain/knobs.h"
#include "search/domain/measurement.h"

namespace autotune {
namespace {

// The patterns below match a heading's words, which are in lower case and joined by underscores.
std::string WordsOf(const std::string& heading) {
  static const std::regex kHump("([a-z])([A-Z][a-z])");
  static const std::regex kBetween("[^a-z0-9]+");
  std::string words = Lower(std::regex_replace(heading, kHump, "$1 $2"));
  words = ReplaceAll(ReplaceAll(words, "/", " per "), "µ", "u");
  return ReplaceAll(Trim(std::regex_replace(words, kBetween, " ")), " ", "_");
}

std::optional<Column> ReadSpeed(std::string words) {
  static const std::string kStart =
      "(?:(?:avg|average|mean|median|total|train|training|throughput|speed)_)*";
  static const std::string kPerSecond = "_(?:per_)?s(?:ec(?:ond)?s?)?(?:_(?:avg|mean|median))?";
  static const std::string kStep = "(?:step|it|iter|iteration|batch|update)";
  static const std::string kUnit = "(us|ms|s|sec|secs|seconds)";
  static const std::regex kEach("_per_(?:gpu|device|replica)(?=_|$)");
  static const std::regex kSamples(
      kStart + "(?:(?:sample|image|img|im|example|seq|sequence|sentence|frame)s?" + kPerSecond +
      "|throughput|[fis]ps)");
  static const std::regex kTokens(kStart + "(?:(?:token|tok|word)s?" + kPerSecond + "|wps)");
  static const std::regex kSteps(kStart + kStep + "(?:e?s)?" + kPerSecond);
  static const std::regex kStepTime(
      kStart + "(?:" + kStep + "_(?:time|duration|latency)|time_per_" + kStep + "|" + kStep +
      "(?=_(?:ms|sec))|" + kUnit + "_per_" + kStep + ")(?:_(?:in_)?" + kUnit + ")?");
  Column column{.role = Role::kResult, .is_for_each = std::regex_search(words, kEach)};
  words = std::regex_replace(words, kEach, "");
  std::smatch time;
  if (std::regex_match(words, kSamples)) {
    column.name = "samples_per_second";
  } else if (std::regex_match(words, kTokens)) {
    column.name = kTokensPerSecond;
  } else if (std::regex_match(words, time, kStepTime)) {
    return Column{.role = Role::kResult, .name = "step_seconds", .unit = time.str(1) + time.str(2)};
  } else if (std::regex_match(words, kSteps)) {
    return Column{.role = Role::kResult, .name = kStepsPerSecond};
  } else {
    return std::nullopt;
  }
  return column;
}

std::optional<Column> ReadMemory(const std::string& words) {
  static const std::regex kMemory(
      "(?:(?:peak|max|gpu|cuda|device|used)_)*(?:mem|memory|vram)"
      "(?:_(?:peak|used|usage|allocated|reserved|per_gpu))*(?:_(?:in_)?([kmg]i?b|bytes))?");
  std::smatch match;
  if (!std::regex_match(words, match, kMemory)) return std::nullopt;
  return Column{.role = Role::kResult,
                .name = "memory_bytes",
                .unit = match.str(1) == "bytes" ? "b" : match.str(1)};
}

std::optional<Role> ReadOtherRole(const std::string& words) {
  static const std::regex kGlobalBatch(
      "gbs|(?:global|total|effective)_(?:train_)?(?:batch(?:_?size)?|bs)");
  static const std::regex kRunTime(
      "(?:(?:total|train|training|wall|run|epoch|elapsed)_?)*(?:time|duration|elapsed|clock)"
      "(?:_per_epoch)?(?:_(?:in_)?(?:s|secs?|seconds|mins?|minutes|h|hours|hh|mm|ss))*|"
      "(?:s|sec|seconds|min)_per_epoch");
  static const std::regex kLabel(
      "(?:(?:run|experiment|trial|job|source|sweep|display)_?)?(?:name|id|uuid|url|uri)|"
      "run|trial|experiment|index|no|row|unnamed_\\d+|notes?|comments?|remarks?|description|tags?|"
      "user|"
      "sweep|group|job_type|host_?name|source_type|artifact_uri|(?:git_)?commit|"
      "(?:start|end|creation|created|updated|finished)(?:_(?:time|at|date))?|date(?:_?time)?|"
      "timestamp|"
      "(?:eval|val|test|validation)_.*_per_s.*");
  static const std::regex kScore(
      "(?:.*_)?(?:loss|acc|accuracy|top_?[15]|f1|auc|bleu|wer|ppl|perplexity|score|speed_?up|"
      "efficiency|util|utilization|utilisation|mfu|hfu|t?flops|flos|cost|std|stddev)(?:_(?:\\d+|x|"
      "pct))?");
  if (std::regex_match(words, kGlobalBatch)) return Role::kGlobalBatch;
  if (std::regex_match(words, kRunTime)) return Role::kRunTime;
  if (std::regex_match(words, kLabel)) return Role::kLabel;
  if (std::regex_match(words, kScore)) return Role::kScore;
  if (words == "state") return Role::kStatus;
  return std::nullopt;
}

std::optional<Column> ReadExactName(const std::string& name) {
  Column column{.name = name, .is_exact = true};
  if (name == "status" || name == "message") {
    column.role = name == "status" ? Role::kStatus : Role::kMessage;
  } else if (FindReservedKnob(name) != nullptr) {
    column.role = Role::kKnob;
  } else if (name == "step_seconds" || name == "samples_per_second" || name == kTokensPerSecond ||
             std::ranges::count(kMeasurementFields, name, &MeasurementField::name) > 0) {
    column.role = Role::kResult;
  } else {
    return std::nullopt;
  }
  return column;
}

Column ReadName(const std::string& text) {
  static const std::regex kOnEachNode("(?:nproc|(?:num_|n_)?gpus?|devices)_per_node");
  const std::string name = CanonicalName(text);
  const std::string words = WordsOf(text);
  for (const auto& column : {ReadExactName(name), ReadSpeed(words), ReadMemory(words)}) {
    if (column) return *column;
  }
  if (std::regex_match(words, kOnEachNode))
    return {.role = Role::kKnob, .name = knob::kReplicas, .is_for_each = true};
  if (const std::string knob = KnobCalled(words); !knob.empty())
    return {.role = Role::kKnob, .name = knob};
  if (const std::optional<Role> role = ReadOtherRole(words))
    return {.role = *role, .name = *role == Role::kStatus ? "status" : name};
  const bool is_other_result =
      name.ends_with("_seconds") || name.ends_with("_bytes") || name.ends_with("_per_second");
  return {.role = is_other_result || name.empty() ? Role::kLabel : Role::kOwnKnob, .name = name};
}

}  // namespace

Column ReadHeading(std::string_view heading) {
  constexpr size_t kLongest = 100;  // std::regex takes stack for each character.
  // Trackers put these before what a run was given, and before what it logged.
  static const std::regex kPrefix(
      "^(?:(params?|config|args|hparams)|(metrics?|summary|train|perf|system|eval|val|test)|(tags))"
      "[./:] ?",
      std::regex::icase);
  std::string text = WithoutMarkup(heading);
  Column column{.name = CanonicalName(text)};
  if (text.size() <= kLongest) {
    bool is_logged = text.starts_with('_');
    bool is_label = false;
    for (std::smatch prefix; std::regex_search(text, prefix, kPrefix);) {
      const std::string word = Lower(prefix.str(2));
      is_logged |= prefix[2].matched;
      is_label |= prefix[3].matched || word == "eval" || word == "val" || word == "test";
      text = prefix.suffix();
    }
    column = ReadName(text);
    if (is_label || (is_logged && column.role == Role::kOwnKnob)) column.role = Role::kLabel;
  }
  column.heading = heading;
  return column;
}

}  // namespace autotune
