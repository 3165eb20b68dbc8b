#include "tuner/cli/subcommands/run_search.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <string>

#include "base/humanize.h"
#include "search/domain/knobs.h"
#include "search/policy/search.h"
#include "tuner/cli/subcommands/bench.h"
#include "tuner/formats/store.h"
#include "tuner/reporting/terminal/terminal.h"

namespace autotune {
namespace {

// Of the budget, for the runs that follow the confirmation where some are sure to.
constexpr double kShareAside = 0.08;

// The same for a repeated command, and for no search that could find something else.
std::string SearchIdentity(const Job& job, const Options& options, const SearchOptions& search) {
  std::string text = fmt::format(
      "{} {} {} {} {}", job.space.size(),
      job.command ? options.Seconds("budget").value_or(0) : search.budget_seconds.value_or(0),
      search.max_probes.value_or(0), options.Bytes("memory_limit").value_or(0),
      options.Fraction("headroom").value_or(0));
  if (job.min_efficiency) text += fmt::format(" {}", *job.min_efficiency);
  text += ToString(job.space.At(0)) + ToString(job.space.At(job.space.size() - 1));
  for (const Dimension& dimension : job.space.dimensions()) {
    for (const Value& level : dimension.levels) text += ' ' + ToString(level);
  }
  return job.baseline ? text + ToString(job.baseline->candidates.back()) : text;
}

Json VerdictRecord(const Options& options, const Recommendation& result) {
  Json record = {
      {"best", ToJson(*result.best)}, {"confirmed", result.confirmed}, {"limits", Json::object()}};
  if (result.speedup) record["speedup"] = ToJson(*result.speedup);
  for (const char* name : {"global_batch", "max_global_batch", "memory_limit", "min_efficiency"}) {
    if (const auto text = options.Text(name)) record["limits"][name] = ToJson(ParseValue(*text));
  }
  if (const auto knobs = options.KnobNames(); !knobs.empty())
    record["limits"]["narrowed"] = fmt::format("{}", fmt::join(knobs, " "));
  return record;
}

int64_t HostsLeft(const Job& job) { return job.cluster ? std::ssize(job.cluster->hosts()) : 1; }

// Companions, or the one replica that a scaling table needs and the space lacks.
bool HasRunsAside(const Job& job) {
  const auto& dimensions = job.space.dimensions();
  const auto replicas = std::ranges::find(dimensions, knob::kReplicas.view(), &Dimension::name);
  return !job.companions.empty() ||
         (!job.is_replay() && job.Takes(knob::kReplicas) && replicas != dimensions.end() &&
          std::ranges::min(replicas->levels) != Value(1));
}

}  // namespace

Outcome RunSearch(const Job& job, const Options& options, const SearchOptions& search_options,
                  const std::optional<Measurement>& survey, const Stopwatch& clock,
                  Outputs& outputs) {
  TrialRunner runner(job, outputs, clock, search_options.budget_seconds, job.space.size());
  SearchOptions shortened = search_options;
  if (shortened.budget_seconds && HasRunsAside(job)) *shortened.budget_seconds *= 1 - kShareAside;
  Search search(job.space, shortened);
  const std::string identity = SearchIdentity(job, options, search_options);
  Outcome outcome;
  if (options.Flag("fresh")) runner.Keep([](Store& store) { store.StartAfresh(); });
  if (survey) {
    outcome.surveyed = 1;
    runner.Note({survey->config, Purpose::kExplore}, *survey);
    search.Tell(*survey);
  }
  // What stops today's command is likely to stop every other.
  if (survey && (survey->status == Status::kFailed || survey->status == Status::kTimeout) &&
      Count(survey->config, knob::kNodes) <= HostsLeft(job)) {
    search.Stop(Stopped::kExhausted);
  } else if (const Store* store = runner.store()) {
    // Of a finished search on a cluster, the store recalls only the probes of one node.
    const auto finished =
        job.cluster ? std::nullopt : ParseStopped(store->FinishedSearch(identity));
    outcome.recalled = search.Resume(store->Recall(job.limits), finished) - outcome.surveyed;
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
    runner.Keep([&](Store& store) {
      if (stopped && store.FinishedSearch(identity).empty()) {
        store.AddFinishedSearch(identity, std::string(ToString(*stopped)));
      }
    });
  };
  for (;;) {
    if (job.cluster) search.LimitNodes(HostsLeft(job));
    const std::optional<Trial> trial = timed([&] { return search.Ask(elapsed()); });
    if (trial && trial->purpose == Purpose::kConfirm) note_finished();
    const std::optional<Measurement> result = trial ? runner.Run(*trial) : std::nullopt;
    if (!result) break;
    replayed_seconds += result->wall_seconds.value_or(0);
    search.Tell(*result);
  }
  outcome.result = timed([&] { return search.Recommend(); });
  if (outcome.result.best && outcome.result.stopped != Stopped::kInterrupted) {
    note_finished();
    runner.Keep([&](Store& store) { store.AddVerdict(VerdictRecord(options, outcome.result)); });
    const std::vector<Measurement> figures = outcome.result.Figures();
    Evidence evidence{job, figures, &outcome.result,
                      options.Fraction("headroom").value_or(kDefaultHeadroom)};
    const bool more_probes = outcome.result.stopped != Stopped::kMaxProbes;
    runner.Complete(evidence,
                    more_probes ? search_options.budget_seconds.value_or(0) - elapsed() : 0);
    outcome.comparisons = evidence.comparisons;
    outcome.scaling = evidence.scaling;
  }
  outcome.wall_seconds = elapsed();
  return outcome;
}

}  // namespace autotune
