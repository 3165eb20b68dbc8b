#include "tuner/commands/tune.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <exception>

#include "search/input_error.h"
#include "search/search.h"
#include "search/text.h"
#include "tuner/commands/bench.h"
#include "tuner/commands/commands.h"
#include "tuner/commands/survey.h"
#include "tuner/findings/findings.h"
#include "tuner/output/terminal.h"
#include "tuner/output/verdict.h"
#include "tuner/store/tuned_file.h"

namespace autotune {
namespace {

namespace fs = std::filesystem;

constexpr double kDefaultBudgetSeconds = 300;
// Of the budget, for the runs that follow the confirmation where some are sure to.
constexpr double kShareAside = 0.08;

struct Outcome {
  Recommendation result;
  std::vector<Comparison> comparisons;
  Scaling scaling;
  size_t surveyed = 0;  // The first probes; those from the store follow.
  size_t recalled = 0;
  double wall_seconds = 0;
  double planning_seconds = 0;
};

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

SearchOptions MakeSearchOptions(const Job& job, const Options& options, double headroom,
                                const std::optional<Measurement>& survey) {
  SearchOptions search{.budget_seconds = options.Seconds("budget"),
                       .max_probes = options.Count("max_probes"),
                       .baseline = job.baseline,
                       .observed_limits = job.observed_limits,
                       .confirm = !job.is_replay(),
                       .rounds = options.Count("confirm_rounds", kLeastRounds, 1000),
                       .seed = job.seed};
  // A count of probes is limit enough for a replay, which takes no real time.
  if (!search.budget_seconds && !(job.is_replay() && search.max_probes)) {
    search.budget_seconds = DefaultBudget(survey);
  }
  if (const auto limit = job.memory_limit()) search.usable_bytes = *limit * (1 - headroom);
  return search;
}

// The same for a repeated command, and for no search that could find something else.
std::string SearchIdentity(const Job& job, const Options& options, const SearchOptions& search) {
  std::string text = fmt::format(
      "{} {} {} {} {}", job.space.size(),
      job.command ? options.Seconds("budget").value_or(0) : search.budget_seconds.value_or(0),
      search.max_probes.value_or(0), options.Bytes("memory_limit").value_or(0),
      options.Fraction("headroom").value_or(0));
  text += ToString(job.space.At(0)) + ToString(job.space.At(job.space.size() - 1));
  for (const Dimension& dimension : job.space.dimensions()) {
    for (const Value& level : dimension.levels) text += ' ' + ToString(level);
  }
  return job.baseline ? text + ToString(job.baseline->rungs.back()) : text;
}

Json SpeedupJson(const Speedup& speedup) {
  Json json = {{"ratio", Number(speedup.ratio)}};
  if (speedup.interval) json["interval"] = ToJson(*speedup.interval);
  return json;
}

Json VerdictRecord(const Options& options, const Recommendation& result) {
  Json record = {
      {"best", ToJson(*result.best)}, {"confirmed", result.confirmed}, {"limits", Json::object()}};
  if (result.speedup) record["speedup"] = SpeedupJson(*result.speedup);
  for (const char* name : {"global_batch", "max_global_batch", "memory_limit"}) {
    if (const auto text = options.Text(name)) record["limits"][name] = ToJson(ParseValue(*text));
  }
  if (const auto knobs = options.KnobNames(); !knobs.empty())
    record["limits"]["narrowed"] = fmt::format("{}", fmt::join(knobs, " "));
  return record;
}

// Companions, or the one replica that a scaling table needs and the space lacks.
bool HasRunsAside(const Job& job) {
  const auto& dimensions = job.space.dimensions();
  const auto replicas = std::ranges::find(dimensions, "replicas", &Dimension::name);
  return !job.companions.empty() ||
         (!job.is_replay() && job.Takes("replicas") && replicas != dimensions.end() &&
          std::ranges::min(replicas->levels) != Value(1));
}

Outcome RunSearch(const Job& job, const Options& options, const SearchOptions& search_options,
                  const std::optional<Measurement>& survey, const Stopwatch& clock) {
  Bench bench(job, options, clock, search_options.budget_seconds, job.space.size());
  SearchOptions shortened = search_options;
  if (shortened.budget_seconds && HasRunsAside(job)) *shortened.budget_seconds *= 1 - kShareAside;
  Search search(job.space, shortened);
  const std::string identity = SearchIdentity(job, options, search_options);
  Outcome outcome;
  if (options.Flag("fresh")) bench.Keep([](Store& store) { store.StartAfresh(); });
  if (survey) {
    outcome.surveyed = 1;
    bench.Note({survey->config, Purpose::kExplore}, *survey);
    search.Tell(*survey);
  }
  // What stops today's command is likely to stop every other.
  if (survey && (survey->status == Status::kFailed || survey->status == Status::kTimeout)) {
    search.Stop(Stopped::kExhausted);
  } else if (const Store* store = bench.store()) {
    outcome.recalled =
        search.Resume(store->Recall(job.limits), ParseStopped(store->FinishedSearch(identity))) -
        outcome.surveyed;
  }
  if (outcome.recalled > 0) {
    Print(stderr, fmt::format("going on from {} in the store; --fresh ignores them\n",
                              Plural(outcome.recalled, "probe")));
  }

  double replayed_seconds = 0;
  const auto elapsed = [&] { return job.is_replay() ? replayed_seconds : clock.Seconds(); };
  const auto timed = [&](const auto& work) {
    const Stopwatch planning;
    auto value = work();
    outcome.planning_seconds += planning.Seconds();
    return value;
  };
  const auto note_finished = [&] {
    const std::optional<Stopped> stopped = search.stopped();
    bench.Keep([&](Store& store) {
      if (stopped && store.FinishedSearch(identity).empty()) {
        store.AddFinishedSearch(identity, std::string(ToString(*stopped)));
      }
    });
  };
  for (;;) {
    const std::optional<Trial> trial = timed([&] { return search.Ask(elapsed()); });
    if (trial && trial->purpose == Purpose::kConfirm) note_finished();
    const std::optional<Measurement> result = trial ? bench.Run(*trial) : std::nullopt;
    if (!result) break;
    replayed_seconds += result->wall_seconds.value_or(0);
    search.Tell(*result);
  }
  outcome.result = timed([&] { return search.Recommend(); });
  if (outcome.result.best && outcome.result.stopped != Stopped::kInterrupted) {
    note_finished();
    bench.Keep([&](Store& store) { store.AddVerdict(VerdictRecord(options, outcome.result)); });
    Evidence evidence{job, outcome.result.probes, &outcome.result};
    const bool more_probes = outcome.result.stopped != Stopped::kMaxProbes;
    bench.Complete(evidence,
                   more_probes ? search_options.budget_seconds.value_or(0) - elapsed() : 0);
    outcome.comparisons = evidence.comparisons;
    outcome.scaling = evidence.scaling;
  }
  outcome.wall_seconds = elapsed();
  return outcome;
}

Json MakeDocument(const Job& job, const Outcome& outcome, const Evidence& evidence,
                  const Findings& findings) {
  const Recommendation& result = outcome.result;
  Json document = StartDocument(job);
  document["best"] = result.best ? ToJson(*result.best) : Json();
  document["baseline"] = result.baseline ? ToJson(*result.baseline) : Json();
  if (result.baseline && job.baseline) document["baseline"]["assumed"] = job.baseline->assumed;
  document["confirmed"] = result.confirmed;
  document["speedup"] = result.speedup ? SpeedupJson(*result.speedup) : Json();
  if (result.best) document["reason"] = Reason(result);
  if (result.best_unchanged) {
    document["best_unchanged"] = ToJson(*result.best_unchanged);
    document["best_unchanged"]["confirmed"] = result.best_unchanged_confirmed;
  }
  if (result.challenger) {
    document["challenger"] = ToJson(result.challenger->result);
    document["challenger"]["speedup"] = SpeedupJson(result.challenger->speedup);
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

// Returns what to tell the user.
std::string WriteTunedFile(const fs::path& path, const Json& document,
                           const Recommendation& result) {
  std::error_code absent;
  if (result.stopped == Stopped::kInterrupted && fs::file_size(path, absent) > 0 && !absent) {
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
  SearchOptions search_options = MakeSearchOptions(job, options, headroom, std::nullopt);
  const bool json = options.Flag("json");
  const fs::path output = options.Text("output").value_or(TunedFileName(job));
  // With several models, a dry run has not made their folder.
  if (prints_json || !options.Flag("dry_run")) RequireOutput(output, options);
  Announce(job);
  if (options.Flag("dry_run")) {
    Json plan = {{"output", output.string()}};
    if (job.baseline) plan["baseline"] = ToJson(job.baseline->rungs.back());
    if (const auto budget = search_options.budget_seconds) plan["budget_seconds"] = Number(*budget);
    return {ShowPlan(job, options, plan, prints_json)};
  }

  std::optional<Measurement> survey;
  if (job.command) {
    survey = SurveyCommand(options, clock, job);
    search_options = MakeSearchOptions(job, options, headroom, survey);
  }
  const Outcome outcome = RunSearch(job, options, search_options, survey, clock);
  const Recommendation& result = outcome.result;
  const Evidence evidence{job,
                          result.probes,
                          &result,
                          headroom,
                          outcome.wall_seconds,
                          outcome.comparisons,
                          outcome.scaling};
  const Findings findings = Diagnose(evidence);
  const Json document = MakeDocument(job, outcome, evidence, findings);
  // The files come first, as a reader of stdout may hang up; but failing to write them must not
  // cost the verdict.
  std::string written;
  std::exception_ptr unwritten;
  try {
    if (result.best) written = WriteTunedFile(output, document, result);
    WriteCsv(options, result.probes);
  } catch (const InputError&) {
    unwritten = std::current_exception();
  }
  if (json) {
    if (prints_json) Print(stdout, Dump(document, 2) + '\n');
    if (!result.best) Print(stderr, DescribeFindings(findings));
  } else {
    PrintBold(stdout, '\n' + Wrap(Headline(result), 2));
    Print(stdout, DescribeVerdict(job, result, outcome.wall_seconds) +
                      DescribeComparisons(evidence) + DescribeFindings(findings));
  }
  if (!written.empty()) Print(json ? stderr : stdout, '\n' + written);
  if (unwritten) std::rethrow_exception(unwritten);
  if (result.stopped == Stopped::kInterrupted) return {document, kExitInterrupted};
  return {document, result.best ? kExitDone : kExitNothingRan};
}

}  // namespace autotune
