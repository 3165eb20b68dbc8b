#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <limits>
#include <optional>
#include <vector>

#include "base/json.h"
#include "base/stopwatch.h"
#include "probes/system/process/interrupt.h"
#include "search/domain/finding.h"
#include "search/domain/measurement.h"
#include "search/space/space.h"
#include "tuner/cli/options.h"
#include "tuner/cli/subcommands/bench.h"
#include "tuner/cli/subcommands/outputs.h"
#include "tuner/cli/subcommands/subcommands.h"
#include "tuner/findings/findings.h"
#include "tuner/job/job.h"
#include "tuner/reporting/terminal/terminal.h"
#include "tuner/reporting/terminal/tune_summary.h"

namespace autotune {
namespace {

// A config that failed in any round has failed.
Measurement Combine(const std::vector<Measurement>& runs) {
  const auto failure = std::ranges::find_if_not(runs, &Measurement::ok);
  if (failure != runs.end()) return *failure;
  return runs.size() == 1 ? runs.front() : Pool(runs);
}

std::vector<Measurement> TakeTurns(const Space& configs, size_t rounds, TrialRunner& runner) {
  std::vector<std::vector<Measurement>> runs(configs.size());
  for (size_t turn = 0; turn < rounds * configs.size(); ++turn) {
    // Every other round runs backwards, so that a drift of the host favours no config.
    const size_t place = turn % configs.size();
    const size_t index = turn / configs.size() % 2 == 0 ? place : configs.size() - 1 - place;
    if (!runs[index].empty() && !runs[index].back().ok()) continue;
    const auto result = runner.Run({.config = configs.At(index)});
    if (!result) break;
    runs[index].push_back(*result);
  }
  std::vector<Measurement> results;
  for (const auto& own : runs) {
    if (!own.empty()) results.push_back(Combine(own));
  }
  return results;
}

}  // namespace

int RunMeasure(const Options& options) {
  const Stopwatch clock;
  const Job job = MakeJob(options);
  const int64_t rounds = options.Count("rounds", 1, 1000).value_or(1);
  const bool json = options.Flag("json");
  Outputs outputs(job, options, std::nullopt);
  Announce(job);
  if (options.Flag("dry_run")) {
    ShowPlan(job, options, {{"rounds", rounds}});
    return kExitDone;
  }

  std::vector<Measurement> results;
  Evidence evidence{.job = job, .probes = results};
  {
    TrialRunner runner(job, outputs, clock, std::nullopt, rounds * job.space.size());
    results = TakeTurns(job.space, rounds, runner);
    runner.Complete(evidence, std::numeric_limits<double>::infinity());
  }
  const std::vector<Finding> findings = Diagnose(evidence);
  if (json) {
    Json document = StartDocument(job);
    document["probes"] = ToJson(results);
    AddComparisons(evidence, document);
    document["findings"] = ToJson(findings);
    Print(stdout, Dump(document, 2) + '\n');
  } else {
    Print(stdout, "\n" + DescribeHardware(job.hardware) + '\n' + DescribeResults(results) +
                      DescribeComparisons(evidence) + DescribeFindings(findings));
  }
  outputs.Write(results);
  if (Interrupted()) return kExitInterrupted;
  return std::ranges::any_of(results, &Measurement::ok) ? kExitDone : kExitNothingRan;
}

}  // namespace autotune
