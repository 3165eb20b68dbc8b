#include "tuner/reporting/terminal/results_text.h"

#include <map>

#include <fmt/format.h>

#include <algorithm>
#include "base/humanize.h"
#include "search/domain/config.h"
#include "search/domain/knobs.h"
#include "tuner/reporting/terminal/layout.h"

namespace autotune {

std::string DescribeCounting(const Measurement& result) {
  static const std::map<std::string, std::string> kSamples{
      {"dataloader", "counted in the DataLoader's batches"},
      {"forward", "counted in the forward passes with gradients"},
      {"keras", "by the size of its batches"},
      {"program", "as the program reports"},
      {"option", "as --samples-per-step says"},
      {"assumed", "assumed"}};
  static const std::map<std::string, std::string> kSteps{
      {"optimizer", "an optimizer step"},
      {"backward", "a backward pass, since no optimizer was stepped,"},
      {"keras", "a batch of Keras's fit"},
      {"program", "what the program reports as one,"},
      {"metric", "timed by the command's own figures,"}};
  const auto samples = kSamples.find(result.observed.counted_by);
  const auto steps = kSteps.find(result.observed.steps_by);
  if (!result.ok() || samples == kSamples.end() || steps == kSteps.end()) return "";
  std::string text =
      fmt::format("A step is {} with {}, {}.", steps->second,
                  Plural(result.observed.samples_per_step.value_or(1), "sample"), samples->second);
  if (result.seen_seconds && result.steps_seen) {
    text += fmt::format(
        " Seen: {} in {}{}{}{}. Start-up and what else happens once take {}.",
        Plural(*result.steps_seen, "step"), FormatSeconds(*result.seen_seconds),
        result.observed.evaluations ? ", evaluation" : "",
        result.observed.checkpoints ? ", a checkpoint" : "",
        result.observed.epochs_seen ? ", a later epoch" : "",
        FormatSeconds(result.startup_seconds.value_or(0) + result.once_seconds.value_or(0)));
  }
  if (result.compile_seconds && !result.recompile_seconds) {
    text += fmt::format(" Compiling took {}, which is not in the step.",
                        FormatSeconds(*result.compile_seconds));
  }
  return Wrap(text, 0);
}

std::string DescribeFindings(const std::vector<Finding>& findings) {
  std::string text = findings.empty() ? "" : "\nFindings\n";
  for (const Finding& finding : findings) {
    text += Wrap(fmt::format("  {}: {}", finding.kind, finding.message), 4);
  }
  return text;
}

std::vector<std::string> VaryingKnobs(const Space& space) {
  std::vector<std::string> varying;
  std::vector<std::string> all;
  for (const Dimension& dimension : space.dimensions()) {
    all.push_back(dimension.name);
    if (dimension.levels.size() > 1) varying.push_back(dimension.name);
  }
  return varying.empty() ? all : varying;
}

std::string DescribeResults(const std::vector<Measurement>& results) {
  if (results.empty()) return "";
  Space space;
  for (const Measurement& result : results) space.Add(result.config);
  const std::vector<std::string> knobs = VaryingKnobs(space);
  std::vector<std::vector<std::string>> rows{knobs};
  rows[0].insert(rows[0].end(), {"samples/s (95%)", "step", "memory"});
  const auto any_has = [&](std::optional<double> Measurement::* field) {
    return std::ranges::any_of(results,
                               [&](const Measurement& m) { return (m.*field).has_value(); });
  };
  const bool has_tokens = any_has(&Measurement::tokens_per_second);
  const bool has_run = any_has(&Measurement::run_seconds);
  const auto length = has_run ? &Measurement::run_seconds : &Measurement::epoch_seconds;
  if (has_tokens) rows[0].emplace_back("tokens/s");
  if (any_has(length)) rows[0].emplace_back(has_run ? "run" : "epoch");
  for (const Measurement& result : results) {
    std::vector<std::string>& row = rows.emplace_back();
    for (const std::string& knob : knobs) row.push_back(Text(result.config, knob));
    row.push_back(result.ok()
                      ? WithInterval(result.samples_per_second, result.interval, FormatNumber)
                      : std::string(ToString(result.status)));
    row.push_back(result.ok() ? FormatSeconds(result.step_seconds) : "");
    row.push_back(result.memory_bytes ? FormatBytes(*result.memory_bytes) : "");
    if (has_tokens)
      row.push_back(result.tokens_per_second ? FormatNumber(*result.tokens_per_second) : "");
    if (any_has(length))
      row.push_back(result.*length ? FormatSeconds((result.*length).value_or(0)) : "");
  }
  Config same = results.front().config;
  for (const std::string& knob : knobs) same.erase(knob);
  return Columns(rows, knobs.size()) +
         (same.empty() ? "" : Wrap("  all with " + ToString(same), 4)) +
         DescribeCounting(results.front());
}

}  // namespace autotune
