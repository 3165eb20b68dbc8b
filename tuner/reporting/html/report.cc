#include "tuner/reporting/html/report.h"

#include <optional>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/humanize.h"
#include "base/json.h"
#include "base/shell_words.h"
#include "probes/system/process/process_tree.h"
#include "probes/workloads/command/routing.h"
#include "probes/workloads/command/user_command.h"
#include "search/analysis/curve.h"
#include "search/domain/config.h"
#include "search/domain/finding.h"
#include "search/domain/knobs.h"
#include "search/domain/measurement.h"
#include "search/policy/recommendation.h"
#include "search/space/space.h"
#include "tuner/formats/tune_record.h"
#include "tuner/formats/values.h"
#include "tuner/reporting/html/charts.h"
#include "tuner/reporting/html/html.h"
#include "tuner/reporting/html/page.h"
#include "tuner/reporting/html/plan_report.h"
#include "tuner/reporting/terminal/job_text.h"
#include "tuner/reporting/terminal/layout.h"
#include "tuner/reporting/terminal/results_text.h"
#include "tuner/reporting/terminal/tune_summary.h"
#include "tuner/reporting/terminal/verdict.h"

namespace autotune {
namespace {

std::string CommandBox(const std::string& purpose, const std::string& command) {
  return Paragraph(purpose, R"(class="note")") +
         Element("pre", Escape(command), R"(class="command")") + '\n';
}

std::string Commands(const TunedFile& file, const std::filesystem::path& path) {
  if (!file.command) {
    return CommandBox("The settings", ToString(file.config)) +
           CommandBox(
               "To use them in your training (also torchrun, transformers, lightning, deepspeed, "
               "sbatch)",
               ShellWords({"autotune", "export", path, "--to", "env"}));
  }
  const Command started =
      Instantiate(*file.command, file.config, {}, {"SCRATCH", /*is_probe=*/false});
  // A line with switches would do nothing without the hook, which only `run` puts in place.
  return CommandBox("To check and then train", ShellWords({"autotune", "check", path}) + " && " +
                                                   ShellWords({"autotune", "run", path})) +
         (started.environment.contains(kSwitchesVariable)
              ? CommandBox("To keep the changes in your code",
                           ShellWords({"autotune", "export", path, "--to", "python"}))
              : CommandBox("Which starts", ShellLine(started)));
}

std::string HeaderSection(const TunedFile& file, const Recommendation& result,
                          const std::filesystem::path& path) {
  const TuneRecord& record = file.record;
  std::string html =
      Paragraph(DescribeWorkload(record.workload), R"(class="note")") +
      Element("h1", Escape(HasVerdict(record) ? VerdictHeadline(record) : Headline(result))) +
      '\n' + Paragraph(DescribeHardware(record.hardware), R"(class="note")");
  for (const Finding& warning : file.warnings)
    html += Paragraph(warning.message, R"(class="warning")");
  const std::string details = HasVerdict(record) ? VerdictDetails(record, path) : "";
  html += (details.empty() ? Paragraph(record.reason) : Element("pre", Escape(details))) +
          Commands(file, path);
  if (HasVerdict(record)) html += Paragraph(DescribeCounting(file.best), R"(class="note")");
  return Element("header", html, R"(id="verdict")") + '\n';
}

std::string ComparisonTable(const TunedFile& file, const Recommendation& result) {
  const std::optional<ResultRecord>& baseline = file.record.baseline;
  const size_t assumed = baseline && baseline->assumed ? baseline->assumed->size() : 0;
  std::vector<HtmlRow> rows;
  for (const std::vector<std::string>& cells :
       SideBySide(result, assumed < result.best->config.size())) {
    if (cells.front().starts_with(' ')) continue;  // The phases have a chart.
    rows.push_back(
        {cells, result.best->config.contains(cells.front()) && cells[1] != cells.back()});
  }
  return HtmlTable(rows);
}

std::string RunTable(const std::vector<Measurement>& runs, const Config& best) {
  Space space;
  for (const Measurement& run : runs) space.Add(run.config);
  const std::vector<std::string> knobs = VaryingKnobs(space);
  std::vector<HtmlRow> rows{{{"#", "samples/s", "step", "memory"}}};
  rows[0].cells.insert(rows[0].cells.end(), knobs.begin(), knobs.end());
  std::string failures;
  for (const Measurement& run : runs) {
    HtmlRow row{{std::to_string(rows.size()),
                 run.ok() ? WithInterval(run.samples_per_second, run.interval, FormatNumber)
                          : std::string(ToString(run.status)),
                 run.ok() ? FormatSeconds(run.step_seconds) : "",
                 run.memory_bytes ? FormatBytes(*run.memory_bytes) : ""},
                run.config == best};
    for (const std::string& knob : knobs) row.cells.push_back(Text(run.config, knob));
    if (!run.ok())
      failures += Element("dt", "#" + row.cells.front()) + Element("dd", Escape(run.message));
    rows.push_back(row);
  }
  return HtmlTable(rows) + (failures.empty() ? "" : Element("dl", failures));
}

std::string AllRuns(const TuneRecord& record, const Recommendation& result) {
  std::string html =
      Paragraph(fmt::format("{} in {}; stopped: {}.", Plural(result.probes.size(), "config"),
                            FormatSeconds(record.wall_seconds), ToString(result.stopped)),
                R"(class="note")") +
      RunTable(result.probes, result.best->config);
  if (result.confirmation_runs.empty()) return html;
  return html + Element("h3", "Timed again, in turns") +
         RunTable(result.confirmation_runs, result.best->config);
}

std::string HostCell(const std::string& key, const Json& value) {
  if (key.ends_with("_bytes") && value.is_number()) return FormatBytes(value);
  if (value.is_string()) return value;
  if (!value.is_structured()) return Dump(value);
  std::vector<std::string> parts;
  for (const auto& [name, part] : value.items()) {
    parts.push_back((value.is_object() ? name.substr(0, name.find("_bytes")) + " " : "") +
                    HostCell(name, part));
  }
  return parts.empty() ? "none"
                       : fmt::format("{}", fmt::join(parts, value.is_object() ? ", " : "\n"));
}

std::string HostList(const Json& hardware) {
  std::string list;
  for (const auto& [key, value] : hardware.items()) {
    list += Element("dt", Escape(key.substr(0, key.find("_bytes")))) +
            Element("dd", Escape(HostCell(key, value))) + '\n';
  }
  return Element("dl", list);
}

std::string Body(const TunedFile& file, const std::filesystem::path& path) {
  const TuneRecord& record = file.record;
  const Recommendation result = RecommendationOf(file);
  const std::optional<Curve> curve =
      CurveThrough(result.best->config, result.Figures(), result.baseline);
  const std::optional<double>& limit = record.memory_limit_bytes;
  const std::string charts =
      Section("throughput", "Throughput", ThroughputChart(result, curve)) +
      Section("memory", "Memory", MemoryChart(result, curve, limit > 0 ? limit : std::nullopt)) +
      Section("scaling", "Scaling", ScalingChart(record.scaling)) +
      Section("phases", "Where the time goes", PhasesChart(result));
  return HeaderSection(file, result, path) + Element("div", charts, R"(class="charts")") +
         Section("comparison", "What changes", ComparisonTable(file, result)) +
         Section("findings", "Findings", FindingList(record.findings)) +
         Section("probes", "Every probe", AllRuns(record, result)) +
         Section("host", "Host", HostList(ToJson(record.hardware)));
}

}  // namespace

std::string FormatReport(const TunedFile& file, const std::filesystem::path& path) {
  if (const std::optional<GpuPlan>& plan = file.record.estimate) {
    return FormatPlanReport(
        {.workload = file.record.workload, .plans = {*plan}, .findings = file.record.findings});
  }
  return Page(path.filename().string(), WithFileName(path, [&] { return Body(file, path); }));
}

}  // namespace autotune
