#include "tuner/cli/subcommands/tune_one.h"

#include <exception>
#include <string>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/fields.h"
#include "base/input_error.h"
#include "base/read_file.h"
#include "base/secrets.h"
#include "base/shell_words.h"
#include "base/stopwatch.h"
#include "base/write_file.h"
#include "probes/workloads/find_cluster.h"
#include "search/domain/value.h"
#include "search/policy/confirmation.h"
#include "search/policy/recommendation.h"
#include "search/space/baseline.h"
#include "tuner/cli/subcommands/dry_run.h"
#include "tuner/cli/subcommands/provide_worker.h"
#include "tuner/cli/subcommands/subcommands.h"
#include "tuner/findings/evidence.h"
#include "tuner/findings/findings.h"
#include "tuner/formats/tuned_file.h"
#include "tuner/formats/values.h"
#include "tuner/reporting/documents.h"
#include "tuner/reporting/html/report.h"
#include "tuner/reporting/live_display.h"
#include "tuner/reporting/terminal/job_text.h"
#include "tuner/reporting/terminal/layout.h"
#include "tuner/reporting/terminal/print.h"
#include "tuner/reporting/terminal/results_text.h"
#include "tuner/reporting/terminal/tune_summary.h"
#include "tuner/reporting/terminal/verdict.h"
#include "tuner/tuning/tune.h"

namespace autotune {
namespace {

namespace fs = std::filesystem;

TuneOptions ReadTuneOptions(const Options& options) {
  TuneOptions tune{.budget_seconds = options.Seconds("budget"),
                   .max_probes = options.Count("max_probes"),
                   .confirm_rounds = options.Count("confirm_rounds", kLeastRounds, 1000),
                   .watch_seconds = options.Seconds("watch"),
                   .is_fresh = options.Flag("fresh")};
  for (const char* name : {"global_batch", "max_global_batch", "memory_limit", "min_efficiency"}) {
    if (const auto text = options.Text(name)) tune.limits_as_typed[name] = ParseValue(*text);
  }
  if (const auto knobs = options.KnobNames(); !knobs.empty()) {
    tune.limits_as_typed["narrowed"] = fmt::format("{}", fmt::join(knobs, " "));
  }
  return tune;
}

Json PlanOf(const Job& job, const TuneOptions& tune, const fs::path& output) {
  Json plan = {{"output", output.string()}};
  if (const std::optional<Baseline>& baseline = job.problem.baseline) {
    plan["baseline"] = ToJson(baseline->candidates.back());
    if (const auto typed = job.workload->CommandFor(baseline->candidates.back())) {
      plan["baseline_command"] = ShellWords(Secrets(typed->environment).Hide(typed->arguments));
    }
  }
  if (const auto budget = PlannedBudget(job, tune)) plan["budget_seconds"] = Number(*budget);
  return plan;
}

// The best so far must not replace the result of a tune that ran to its end.
bool Spares(const fs::path& path, const Recommendation& result) {
  return result.stopped == Stopped::kInterrupted && FileBytes(path) > 0;
}

// Returns what to tell the user.
std::string WriteTunedFile(const fs::path& path, const TuneRecord& record,
                           const Evidence& evidence) {
  if (Spares(path, *evidence.recommendation)) {
    return fmt::format("{} holds an earlier result and was left as it is.\n", path.string());
  }
  ReplaceFile(path,
              FormatTunedFile(record, HasVerdict(record) ? VerdictHeadline(record)
                                                         : Headline(*evidence.recommendation)));
  if (HasVerdict(record)) return NextCommands(record, path);
  if (evidence.job.traits().is_users_program) {
    return fmt::format("Wrote {}\nTo train with it: {} && {}\n", path.string(),
                       ShellWords({"autotune", "check", path}),
                       ShellWords({"autotune", "run", path}));
  }
  return fmt::format("Wrote {}\nTo forecast a whole run: {}\n", path.string(),
                     ShellWords({"autotune", "predict", "--from", path, "--steps", "100000"}));
}

}  // namespace

fs::path TunedFileName(const Job& job) {
  return job.description.name + (job.site.name.empty() ? "" : "-" + job.site.name) + ".tuned.yaml";
}

TuneOutcome TuneOne(const TuneCall& call, const Options& options) {
  const TuneOptions tune = ReadTuneOptions(options);
  ProvideWorkerFor(call.job);
  const Stopwatch clock;
  const bool json = options.Flag("json");
  Job job = MakeJob(call.job, FindCluster(call.job));
  OutputFiles files = call.files;
  if (!files.tuned) files.tuned = TunedFileName(job);
  // For several models, a dry run has not made the folder.
  if (!call.is_one_of_several || !job.options.is_dry_run) RequireOutputs(files, job, options);
  Announce(job);
  if (job.options.is_dry_run)
    return {ShowPlan(job, options, PlanOf(job, tune, *files.tuned), !call.is_one_of_several)};

  LiveDisplay display(clock, files.trace.has_value());
  const TuneResult result = Tune(job, tune, clock, display);
  display.Finish();
  const Evidence& evidence = result.evidence;
  const Recommendation& found = *evidence.recommendation;
  const Findings findings = Diagnose(evidence);
  const TuneRecord record = RecordOfTune(result, findings);
  const Json document = ToJson(record);

  // The files come first, as a reader of stdout may hang up. But failing to write them must not
  // cost the result.
  std::string written;
  std::exception_ptr unwritten;
  try {
    if (found.best) written = WriteTunedFile(*files.tuned, record, evidence);
    WriteMeasurements(files, found.probes, display.trace());
    if (files.report && found.best && !Spares(*files.report, found)) {
      // It is read back from the document, so that `autotune report` gives the very same page.
      ReplaceFile(*files.report,
                  FormatReport(TunedFileOf(ReadFields<TuneRecord>(document)), *files.tuned));
      written += "The report is " + files.report->string() + '\n';
    }
  } catch (const InputError&) {
    unwritten = std::current_exception();
  }

  if (json) {
    if (!call.is_one_of_several) Print(stdout, Dump(document, 2) + '\n');
    if (!found.best) Print(stderr, DescribeFindings(findings));
  } else if (HasVerdict(record)) {
    PrintBold(stdout, '\n' + Wrap(VerdictHeadline(record), 2));
    Print(stdout, VerdictDetails(record, *files.tuned) + DescribeComparisons(evidence) +
                      DescribeFindings(FindingsBesideVerdict(record)));
  } else {
    PrintBold(stdout, '\n' + Wrap(Headline(found), 2));
    Print(stdout, DescribeTune(job, found, evidence.wall_seconds) + DescribeComparisons(evidence) +
                      DescribeFindings(findings));
  }
  if (!written.empty()) Print(json ? stderr : stdout, '\n' + written);
  if (unwritten) std::rethrow_exception(unwritten);
  if (found.stopped == Stopped::kInterrupted) return {document, kExitInterrupted, record};
  return {document, found.best ? kExitDone : kExitNothingRan, record};
}

}  // namespace autotune
