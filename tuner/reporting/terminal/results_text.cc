#include "tuner/reporting/terminal/results_text.h"

#include <map>

#include <fmt/format.h>

#include "base/humanize.h"
#include "search/domain/config.h"
#include "search/domain/knobs.h"
#include "tuner/reporting/terminal/layout.h"

namespace autotune {

std::string DescribeCounting(const Measurement& result) {
  static const std::map<std::string, std::string> kSamples{
      {"dataloader", "counted in the DataLoader's batches"},
      {"forward", "counted in the forward passes with gradients"},
      {"program", "as the program reports"},
      {"option", "as --samples-per-step says"},
      {"assumed", "assumed"}};
  static const std::map<std::string, std::string> kSteps{
      {"optimizer", "an optimizer step"},
      {"backward", "a backward pass, since no optimizer was stepped,"},
      {"program", "what the program reports as one,"},
      {"metric", "timed by the command's own figures,"}};
  const auto samples = kSamples.find(result.observed.counted_by);
  const auto steps = kSteps.find(result.observed.steps_by);
  if (!result.ok() || samples == kSamples.end() || steps == kSteps.end()) return "";
  std::string text =
      fmt::format("A step is {} with {}, {}.", steps->second,
                  Plural(result.observed.samples_per_step.value_or(1), "sample"), samples->second);
  if (result.compile_seconds) {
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
  for (const Measurement& result : results) {
    std::vector<std::string>& row = rows.emplace_back();
    for (const std::string& knob : knobs) row.push_back(Text(result.config, knob));
    row.push_back(result.ok()
                      ? WithInterval(result.samples_per_second, result.interval, FormatNumber)
                      : std::string(ToString(result.status)));
    row.push_back(result.ok() ? FormatSeconds(result.step_seconds) : "");
    row.push_back(result.memory_bytes ? FormatBytes(*result.memory_bytes) : "");
  }
  Config same = results.front().config;
  for (const std::string& knob : knobs) same.erase(knob);
  return Columns(rows, knobs.size()) +
         (same.empty() ? "" : Wrap("  all with " + ToString(same), 4)) +
         DescribeCounting(results.front());
}

}  // namespace autotune
