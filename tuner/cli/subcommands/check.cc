#include <optional>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/json.h"
#include "search/domain/finding.h"
#include "search/domain/measurement.h"
#include "tuner/cli/options.h"
#include "tuner/cli/subcommands/check_options.h"
#include "tuner/cli/subcommands/provide_worker.h"
#include "tuner/cli/subcommands/subcommands.h"
#include "tuner/findings/findings.h"
#include "tuner/formats/job_fields.h"
#include "tuner/formats/result_fields.h"
#include "tuner/formats/tuned_file.h"
#include "tuner/formats/values.h"
#include "tuner/preflight/checks.h"
#include "tuner/preflight/preflight.h"
#include "tuner/reporting/terminal/job_text.h"
#include "tuner/reporting/terminal/layout.h"
#include "tuner/reporting/terminal/print.h"
#include "tuner/reporting/terminal/results_text.h"

namespace autotune {
namespace {

Findings FindingsOf(const Preflight& preflight) {
  const std::optional<TunedFile>& file = preflight.options.file;
  Findings findings = file ? file->warnings : Findings();
  if (!preflight.soak) return findings;
  const std::vector<Measurement> runs{preflight.soak->result};
  for (const Finding& finding :
       Diagnose({.job = *preflight.job, .probes = runs, .comparisons = preflight.comparisons})) {
    // A check has told of these in full.
    if (finding.kind != "failed" && finding.kind != "timeout" && finding.kind != "rehearsal_failed")
      findings.push_back(finding);
  }
  return findings;
}

}  // namespace

int RunCheck(const Options& options) {
  const PreflightOptions wanted = ReadPreflightOptions(options);
  const bool json = options.Flag("json");
  ProvideWorkerFor(wanted.job);
  Preflight preflight = PlanPreflight(wanted);
  if (preflight.job) Announce(*preflight.job);
  if (!Exercise(preflight, [](const std::string& line) { Print(stderr, line + '\n'); })) {
    Print(stderr, "interrupted: the job is not checked\n");
    return kExitInterrupted;
  }

  Json document = {{"format", kFormat}, {"passed", true}, {"checks", Json::array()}};
  std::string text = "\n";
  std::vector<std::string> failed;
  for (const auto& [name, run] : AllChecks()) {
    const Check check = run(preflight);
    if (check.grade == Grade::kFail) failed.push_back(name);
    document["checks"].push_back(
        {{"name", name}, {"status", ToString(check.grade)}, {"message", check.message}});
    text += Wrap(fmt::format("  {:<8} {:<14} {}", ToString(check.grade), name, check.message), 26);
  }
  const Findings findings = FindingsOf(preflight);
  if (json) {
    document["passed"] = failed.empty();
    if (preflight.job) document["workload"] = ToJson(preflight.job->description.record);
    document["hardware"] =
        ToJson(preflight.job ? preflight.job->site.record : RecordOf(preflight.hardware));
    if (preflight.soak) document["soak"] = ToJson(preflight.soak->result);
    if (const auto forecast = ForecastSeconds(preflight)) {
      document["run_seconds"] = Number(forecast->value);
      document["run_interval"] = ToJson(forecast->interval);
    }
    document["findings"] = ToJson(findings);
    Print(stdout, Dump(document, 2) + '\n');
  } else {
    Print(stdout, text + DescribeFindings(findings));
    PrintBold(stdout, failed.empty() ? "\nPassed.\n"
                                     : fmt::format("\nFailed: {}.\n", fmt::join(failed, ", ")));
  }
  return failed.empty() ? kExitDone : kExitNothingRan;
}

}  // namespace autotune
