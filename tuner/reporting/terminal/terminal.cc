#include "tuner/reporting/terminal/terminal.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "base/environment.h"
#include "base/humanize.h"
#include "base/shell_words.h"
#include "search/domain/knobs.h"
#include "tuner/formats/command_record.h"

namespace autotune {

bool IsFancy(std::FILE* stream) {
  return isatty(fileno(stream)) != 0 && Environment("NO_COLOR").empty() &&
         Environment("TERM") != "dumb";
}

std::string Printable(std::string text) {
  std::ranges::replace(text, '\t', ' ');
  std::ranges::replace_if(
      text, [](unsigned char c) { return (c < ' ' && c != '\n') || c == 0x7f; }, '?');
  return text;
}

void Print(std::FILE* stream, const std::string& text) {
  std::fputs(Printable(text).c_str(), stream);
  std::fflush(stream);
}

void PrintBold(std::FILE* stream, const std::string& text) {
  if (IsFancy(stream)) std::fputs("\x1b[1m", stream);
  Print(stream, text);
  if (IsFancy(stream)) std::fputs("\x1b[0m", stream);
}

void Warn(const Finding& warning) { PrintBold(stderr, Wrap("warning: " + warning.message, 2)); }

std::string Abridged(const std::string& text) {
  constexpr size_t kEachEnd = 2000;
  if (text.size() <= 2 * kEachEnd) return text;
  return text.substr(0, kEachEnd) + " ... " + text.substr(text.size() - kEachEnd);
}

std::string Wrap(const std::string& text, size_t indent) {
  constexpr size_t kWidth = 100;
  // Lines after the first are quoted output, and stay as they are.
  const size_t first_end = std::min(text.find('\n'), text.size());
  std::string rest = text.substr(0, first_end);
  std::string wrapped;
  while (rest.size() > kWidth) {
    const size_t space = rest.rfind(' ', kWidth);
    if (space == std::string::npos || space <= indent) break;
    wrapped += rest.substr(0, space) + '\n';
    rest.replace(0, space + 1, indent, ' ');
  }
  return wrapped + rest + text.substr(first_end) + '\n';
}

std::string Columns(const std::vector<std::vector<std::string>>& rows, size_t text_columns) {
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      line += i < text_columns ? fmt::format("  {:<{}}", row[i], widths[i])
                               : fmt::format("  {:>{}}", row[i], widths[i]);
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

std::string DescribeHardware(const Json& hardware) {
  std::string text = "device: " + hardware.value("device", "");
  if (!hardware.contains("cpus")) return text;
  if (hardware.contains("cluster")) {
    const Json& cluster = hardware["cluster"];
    text += fmt::format(", {} through {}", Plural(cluster.at("hosts").size(), "node"),
                        cluster.value("launcher", ""));
  }
  if (const Json& gpus = hardware.at("gpus"); !gpus.empty()) {
    text += fmt::format(", {} x {} ({})", gpus.size(), gpus[0].value("name", ""),
                        FormatBytes(gpus[0].value("memory_bytes", 0.0)));
  }
  text +=
      fmt::format(", {} ({})", Plural(hardware.at("cpus"), "CPU"), hardware.value("cpu_model", ""));
  if (hardware.contains("cpus_limited_by")) {
    text += " as limited by " + hardware.value("cpus_limited_by", "");
  }
  text += fmt::format(", {} free{}", FormatBytes(hardware.at("free_memory_bytes")),
                      hardware.contains("cluster") ? " on each" : "");
  if (const Json& versions = hardware.at("versions"); versions.contains("torch")) {
    text += ", PyTorch " + versions.value("torch", "");
  }
  return text;
}

std::string DescribeWorkload(const Json& workload) {
  if (workload.contains("command"))
    return "command: " + ShellWords(CommandFromJson(workload).arguments);
  std::string text;
  for (const auto& [key, value] : workload.items()) {
    text += fmt::format("{}{}: {}", text.empty() ? "" : ", ", key, AsTyped(value));
  }
  return text;
}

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

std::string WithInterval(double value, const std::optional<Interval>& interval,
                         std::string (*format)(double)) {
  if (!interval) return format(value);
  return fmt::format("{} ({} to {})", format(value), format(interval->low), format(interval->high));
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
