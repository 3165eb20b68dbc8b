#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdio>
#include <string>
#include <vector>

#include "base/json.h"
#include "search/domain/finding.h"
#include "search/domain/measurement.h"
#include "tuner/cli/options.h"
#include "tuner/cli/run_length.h"
#include "tuner/cli/subcommands/bench.h"
#include "tuner/cli/subcommands/subcommands.h"
#include "tuner/findings/findings.h"
#include "tuner/formats/documents.h"
#include "tuner/job/machine.h"
#include "tuner/preflight/checks.h"
#include "tuner/preflight/preflight.h"
#include "tuner/reporting/terminal/terminal.h"

namespace autotune {
namespace {

// A mistake in these should not cost a soak.
void ReadLateOptions(const Options& options) {
  const bool has_length = ReadRunLength(options).Steps(1).has_value();
  if (options.Seconds("time_limit") && !has_length)
    options.Refuse({"time_limit"}, "it needs --steps or --samples");
  const bool sized = options.Bytes("checkpoint_size") || options.Count("checkpoints");
  if (!options.Text("checkpoint_dir") && sized)
    options.Refuse({"checkpoint_size", "checkpoints"}, "it needs --checkpoint-dir");
  options.Fraction("headroom");
}

Findings FindingsOf(const Preflight& preflight) {
  Findings findings = preflight.file ? preflight.file->warnings : Findings();
  if (!preflight.soak) return findings;
  const std::vector<Measurement> runs{preflight.soak->result};
  for (const Finding& finding : Diagnose({.job = *preflight.job, .probes = runs})) {
    // A check has told of these in full.
    if (finding.kind != "failed" && finding.kind != "timeout") findings.push_back(finding);
  }
  return findings;
}

}  // namespace

int RunCheck(const Options& options) {
  ReadLateOptions(options);
  const bool json = options.Flag("json");
  Preflight preflight = PlanPreflight(options);
  if (preflight.job) Announce(*preflight.job);
  if (!Exercise(preflight)) {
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
    if (preflight.job) document["workload"] = preflight.job->workload;
    document["hardware"] = preflight.job ? preflight.job->hardware : ToJson(preflight.machine);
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
