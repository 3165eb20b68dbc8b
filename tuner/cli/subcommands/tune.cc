#include "tuner/cli/subcommands/tune.h"

#include <fmt/format.h>

#include <cmath>
#include <cstdio>
#include <exception>
#include <optional>
#include <string>
#include <vector>

#include "base/humanize.h"
#include "base/read_file.h"
#include "base/secrets.h"
#include "base/shell_words.h"
#include "base/write_file.h"
#include "search/policy/confirmation.h"
#include "search/policy/recommendation.h"
#include "search/policy/search_options.h"
#include "tuner/cli/subcommands/bench.h"
#include "tuner/cli/subcommands/outputs.h"
#include "tuner/cli/subcommands/run_search.h"
#include "tuner/cli/subcommands/subcommands.h"
#include "tuner/cli/subcommands/survey.h"
#include "tuner/findings/findings.h"
#include "tuner/formats/documents.h"
#include "tuner/formats/tuned_file.h"
#include "tuner/reporting/html/report.h"
#include "tuner/reporting/terminal/terminal.h"
#include "tuner/reporting/terminal/tune_summary.h"

namespace autotune {
namespace {

namespace fs = std::filesystem;

constexpr double kDefaultBudgetSeconds = 300;

// Enough for a search and a confirmation, where five minutes are not.
double DefaultBudget(const std::optional<Measurement>& survey) {
  constexpr double kRuns = 20;
  const double needed = survey && survey->ok() ? kRuns * survey->wall_seconds.value_or(0) : 0;
  if (needed <= kDefaultBudgetSeconds) return kDefaultBudgetSeconds;
  const double minutes = std::ceil(needed / 60);
  Print(stderr, fmt::format("a probe takes {}, so the budget is {:.0f}m; --budget sets another\n",
                            FormatSeconds(needed / kRuns), minutes));
  return 60 * minutes;
}

SearchOptions MakeSearchOptions(const Job& job, const Options& options,
                                const std::optional<Measurement>& survey) {
  SearchOptions search{.budget_seconds = options.Seconds("budget"),
                       .max_probes = options.Count("max_probes"),
                       .objective = job.objective(),
                       .baseline = job.baseline,
                       .has_exact_figures = job.is_replay(),
                       .rounds = options.Count("confirm_rounds", kLeastRounds, 1000),
                       .seed = job.seed};
  // A count of probes is limit enough for a replay, which takes no real time.
  if (!search.budget_seconds && !(job.is_replay() && search.max_probes)) {
    search.budget_seconds = DefaultBudget(survey);
  }

  return search;
}

Json MakeDocument(const Job& job, const Outcome& outcome, const Evidence& evidence,
                  const Findings& findings) {
  const Recommendation& result = outcome.result;
  Json document = StartDocument(job);
  document["best"] = result.best ? ToJson(*result.best) : Json();
  document["baseline"] = result.baseline ? ToJson(*result.baseline) : Json();
  if (result.baseline && job.baseline) document["baseline"]["assumed"] = job.baseline->assumed;
  document["confirmed"] = result.confirmed;
  document["speedup"] = result.speedup ? ToJson(*result.speedup) : Json();
  if (result.best) document["reason"] = Reason(result);
  if (result.best_unchanged) {
    document["best_unchanged"] = ToJson(*result.best_unchanged);
    document["best_unchanged"]["confirmed"] = result.best_unchanged_confirmed;
  }
  if (result.challenger) {
    document["challenger"] = ToJson(result.challenger->result);
    document["challenger"]["speedup"] = ToJson(result.challenger->speedup);
  }
  AddComparisons(evidence, document);
  document["findings"] = ToJson(findings);
  document["stopped"] = ToString(result.stopped);
  document["wall_seconds"] = Number(outcome.wall_seconds);
  // A replay's document holds nothing that differs from run to run.
  if (!job.is_replay()) document["planning_seconds"] = Number(outcome.planning_seconds);
  if (const auto limit = job.memory_limit()) document["memory_limit_bytes"] = Number(*limit);
  if (result.leave_one_out_error) {
    document["surrogate"] = {{"leave_one_out_error", Number(*result.leave_one_out_error)}};
  }
  document["probes"] = ToJson(result.probes);
  for (size_t i = 0; i < outcome.recalled; ++i)
    document["probes"][outcome.surveyed + i]["stored"] = true;
  if (!result.confirmation_runs.empty())
    document["confirmation"] = ToJson(result.confirmation_runs);
  return document;
}

// The best so far must not replace the result of a tune that ran to its end.
bool Spares(const fs::path& path, const Recommendation& result) {
  return result.stopped == Stopped::kInterrupted && FileBytes(path) > 0;
}

// Returns what to tell the user.
std::string WriteTunedFile(const fs::path& path, const Json& document,
                           const Recommendation& result) {
  if (Spares(path, result)) {
    return fmt::format("{} holds an earlier result and was left as it is.\n", path.string());
  }
  ReplaceFile(path, FormatTunedFile(document, Headline(result)));
  if (document["workload"].contains("command")) {
    return fmt::format("Wrote {}\nTo train with it: {} && {}\n", path.string(),
                       ShellWords({"autotune", "check", path}),
                       ShellWords({"autotune", "run", path}));
  }
  return fmt::format("Wrote {}\nTo forecast a whole run: {}\n", path.string(),
                     ShellWords({"autotune", "predict", "--from", path, "--steps", "100000"}));
}

}  // namespace

fs::path TunedFileName(const Job& job) {
  return job.name + (job.hardware_name.empty() ? "" : "-" + job.hardware_name) + ".tuned.yaml";
}

Tuned TuneOne(const Options& options, bool prints_json) {
  const Stopwatch clock;
  Job job = MakeJob(options);
  const double headroom = options.Fraction("headroom").value_or(kDefaultHeadroom);
  SearchOptions search_options = MakeSearchOptions(job, options, std::nullopt);
  const bool json = options.Flag("json");
  const fs::path output = options.Text("output").value_or(TunedFileName(job));
  // With several models, a dry run has not made their folder.
  Outputs outputs(job, options,
                  prints_json || !options.Flag("dry_run") ? std::optional(output) : std::nullopt);
  Announce(job);
  if (options.Flag("dry_run")) {
    Json plan = {{"output", output.string()}};
    if (job.baseline) plan["baseline"] = ToJson(job.baseline->candidates.back());
    if (job.command) {
      const Config& today = job.baseline->candidates.back();
      const Command typed = Instantiate(job.command->command, today, {}, {"SCRATCH"});
      plan["baseline_command"] = ShellWords(Secrets(typed.environment).Hide(typed.arguments));
    }
    if (const auto budget = search_options.budget_seconds) plan["budget_seconds"] = Number(*budget);
    return {ShowPlan(job, options, plan, prints_json)};
  }

  std::optional<Measurement> survey;
  if (job.command) {
    survey = SurveyCommand(options, clock, outputs, job);
    search_options = MakeSearchOptions(job, options, survey);
  }
  const Outcome outcome = RunSearch(job, options, search_options, survey, clock, outputs);
  const Recommendation& result = outcome.result;
  const std::vector<Measurement> figures = result.Figures();
  const Evidence evidence{
      job, figures, &result, headroom, outcome.wall_seconds, outcome.comparisons, outcome.scaling};
  const Findings findings = Diagnose(evidence);
  const Json document = MakeDocument(job, outcome, evidence, findings);
  // The files come first, as a reader of stdout may hang up; but failing to write them must not
  // cost the verdict.
  std::string written;
  std::exception_ptr unwritten;
  try {
    if (result.best) written = WriteTunedFile(output, document, result);
    outputs.Write(result.probes);
    if (const auto report = options.Text("report");
        report && result.best && !Spares(*report, result)) {
      ReplaceFile(*report, FormatReport(TunedFileOf(document), output));
      written += "The report is " + *report + '\n';
    }
  } catch (const InputError&) {
    unwritten = std::current_exception();
  }
  if (json) {
    if (prints_json) Print(stdout, Dump(document, 2) + '\n');
    if (!result.best) Print(stderr, DescribeFindings(findings));
  } else {
    PrintBold(stdout, '\n' + Wrap(Headline(result), 2));
    Print(stdout, DescribeTune(job, result, outcome.wall_seconds) + DescribeComparisons(evidence) +
                      DescribeFindings(findings));
  }
  if (!written.empty()) Print(json ? stderr : stdout, '\n' + written);
  if (unwritten) std::rethrow_exception(unwritten);
  if (result.stopped == Stopped::kInterrupted) return {document, kExitInterrupted};
  return {document, result.best ? kExitDone : kExitNothingRan};
}

}  // namespace autotune
