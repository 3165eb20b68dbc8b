#include "tuner/tuning/tune.h"

#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "base/humanize.h"
#include "search/domain/config.h"
#include "search/domain/knob_names.h"
#include "search/domain/knobs.h"
#include "search/domain/measurement.h"
#include "search/domain/trial.h"
#include "search/policy/recommendation.h"
#include "search/policy/search.h"
#include "search/policy/search_options.h"
#include "search/space/space.h"
#include "tuner/formats/store.h"
#include "tuner/tuning/first_run.h"
#include "tuner/tuning/side_trials.h"
#include "tuner/tuning/trial_runner.h"

namespace autotune {
namespace {

constexpr double kDefaultBudgetSeconds = 300;
// The share of the budget that is kept for side trials, if some are sure to be needed.
constexpr double kSideTrialShare = 0.08;

// Enough for a search and a confirmation, even where five minutes are not.
double BudgetAfter(const Measurement& first_run, TuningObserver& observer) {
  constexpr double kRuns = 20;
  const double probe_seconds = first_run.wall_seconds.value_or(0);
  if (kRuns * probe_seconds <= kDefaultBudgetSeconds) return kDefaultBudgetSeconds;
  const double minutes = std::ceil(kRuns * probe_seconds / 60);
  observer.OnNote(fmt::format("a probe takes {}, so the budget is {:.0f}m; --budget sets another",
                              FormatSeconds(probe_seconds), minutes));
  return 60 * minutes;
}

SearchOptions SearchOptionsOf(const Job& job, const TuneOptions& options,
                              std::optional<double> budget) {
  constexpr double kLeastWatchSeconds = 20;
  constexpr double kWatchesInBudget = 15;
  const double watch = options.watch_seconds.value_or(
      std::max(kLeastWatchSeconds, budget.value_or(0) / kWatchesInBudget));
  if (budget && HasSideTrials(job)) *budget *= 1 - kSideTrialShare;
  return {.budget_seconds = budget,
          .max_probes = options.max_probes,
          .objective = job.objective,
          .baseline = job.problem.baseline,
          .has_exact_figures = job.traits().has_exact_figures,
          .rounds = options.confirm_rounds,
          .watch_seconds = job.traits().is_users_program ? watch : 0,
          .seed = job.options.seed};
}

// A text that is the same for a repeated call, and differs for a search that could find something
// else. Stores hold its fingerprint, so it must not change.
std::string SearchIdentity(const Job& job, const TuneOptions& options) {
  const Space& space = job.problem.space;
  // A budget that follows from a first run differs from call to call.
  const std::optional<double> budget =
      job.survey.needs_first_run ? options.budget_seconds : PlannedBudget(job, options);
  std::string text = fmt::format(
      "{} {} {} {} {}", space.size(), budget.value_or(0), options.max_probes.value_or(0),
      job.options.host.memory_bytes.value_or(0), job.options.headroom.value_or(0));
  if (job.options.min_efficiency) text += fmt::format(" {}", *job.options.min_efficiency);
  text += ToString(space.At(0)) + ToString(space.At(space.size() - 1));
  for (const Dimension& dimension : space.dimensions()) {
    for (const Value& level : dimension.levels) text += ' ' + ToString(level);
  }
  return job.problem.baseline ? text + ToString(job.problem.baseline->candidates.back()) : text;
}

class Tuning {
 public:
  Tuning(const Job& job, const TuneOptions& options, std::optional<double> budget,
         const Stopwatch& clock, TuningObserver& observer)
      : job_(job),
        options_(options),
        budget_(budget),
        clock_(clock),
        observer_(observer),
        runner_(job, observer),
        search_(job.problem.space, SearchOptionsOf(job, options, budget)),
        identity_(SearchIdentity(job, options)) {}

  TuneResult Run(const std::optional<Measurement>& first_run) && {
    observer_.OnPlan(job_.problem.space, budget_, job_.problem.space.size());
    if (options_.is_fresh) runner_.ChangeStore([](Store& store) { store.StartAfresh(); });
    if (first_run) TakeFirstRun(*first_run);
    if (!search_.stopped()) Resume();
    RunTrials();
    Conclude();
    return std::move(result_);
  }

 private:
  int64_t HostsLeft() const {
    return job_.site.cluster ? std::ssize(job_.site.cluster->hosts()) : 1;
  }

  double ElapsedSeconds() const {
    return job_.traits().has_exact_figures ? recorded_seconds_ : clock_.Seconds();
  }

  template <typename Work>
  auto Plan(const Work& work) {
    const Stopwatch planning;
    auto value = work();
    result_.planning_seconds += planning.Seconds();
    return value;
  }

  // Much that decides a script's speed is in no key of the store, such as its data and settings.
  void VoidStoreIfOutdated(const Measurement& run) {
    constexpr double kBeyondNoise = 1.3;
    if (runner_.store() == nullptr || !run.ok()) return;
    for (const Measurement& stored : runner_.store()->Recall(job_.site.limits)) {
      if (With(job_.problem.implied, stored.config) != run.config) continue;
      const double ratio = stored.samples_per_second / run.samples_per_second;
      if (ratio < kBeyondNoise && kBeyondNoise * ratio > 1) return;
      observer_.OnNote(fmt::format(
          "the stored probes are not used: they have this config at {} samples/s, and it now gives "
          "{}",
          FormatNumber(stored.samples_per_second), FormatNumber(run.samples_per_second)));
      runner_.ChangeStore([](Store& store) { store.StartAfresh(); });
      return;
    }
  }

  void TakeFirstRun(const Measurement& run) {
    VoidStoreIfOutdated(run);
    runner_.Record({run.config, Purpose::kExplore}, run);
    search_.Tell(run);
    result_.first_recalled = result_.end_of_recalled = 1;
    // What stops today's config is likely to stop every other, unless it was the loss of a host.
    const bool is_broken = run.status == Status::kFailed || run.status == Status::kTimeout;
    if (is_broken && Count(run.config, knob::kNodes) <= HostsLeft())
      search_.Stop(Stopped::kExhausted);
  }

  void Resume() {
    const Store* store = runner_.store();
    if (store == nullptr) return;
    std::vector<Measurement> probes = store->Recall(job_.site.limits);
    for (Measurement& probe : probes) probe.config = With(job_.problem.implied, probe.config);
    // Of a finished search on a cluster, the store recalls only the probes of one node.
    result_.end_of_recalled =
        search_.Resume(probes, job_.site.cluster ? std::nullopt : store->FinishedSearch(identity_));
    if (const size_t count = result_.end_of_recalled - result_.first_recalled; count > 0) {
      observer_.OnNote(fmt::format("going on from {} in the store; --fresh ignores them",
                                   Plural(count, "probe")));
    }
  }

  void RunTrials() {
    for (;;) {
      if (job_.site.cluster) search_.LimitNodes(HostsLeft());
      const std::optional<Trial> trial = Plan([&] { return search_.Ask(ElapsedSeconds()); });
      if (!trial) return;
      if (trial->purpose == Purpose::kConfirm) StoreEndOfSearch();
      const std::optional<Measurement> result = runner_.Run(*trial);
      if (!result) return;
      recorded_seconds_ += result->wall_seconds.value_or(0);
      search_.Tell(*result);
    }
  }

  void StoreEndOfSearch() {
    const std::optional<Stopped> stopped = search_.stopped();
    runner_.ChangeStore([&](Store& store) {
      if (stopped && !store.FinishedSearch(identity_)) store.AddFinishedSearch(identity_, *stopped);
    });
  }

  void Conclude() {
    Evidence& evidence = result_.evidence;
    const Recommendation& found =
        evidence.recommendation.emplace(Plan([&] { return search_.Recommend(); }));
    evidence.probes = found.Figures();
    if (found.best && found.stopped != Stopped::kInterrupted) {
      StoreEndOfSearch();
      runner_.ChangeStore([&](Store& store) {
        store.AddFinishedTune(
            {*found.best, found.confirmed, found.speedup, options_.limits_as_typed});
      });
      const bool has_probes_left = found.stopped != Stopped::kMaxProbes;
      RunSideTrials(runner_, has_probes_left ? budget_.value_or(0) - ElapsedSeconds() : 0,
                    evidence);
    }
    evidence.wall_seconds = ElapsedSeconds();
  }

  const Job& job_;
  const TuneOptions& options_;
  std::optional<double> budget_;
  const Stopwatch& clock_;
  TuningObserver& observer_;
  TrialRunner runner_;
  Search search_;
  std::string identity_;
  double recorded_seconds_ = 0;  // What the trials so far say that they cost.
  TuneResult result_{{job_}};
};

}  // namespace

std::optional<double> PlannedBudget(const Job& job, const TuneOptions& options) {
  // A count of probes is limit enough for exact figures, which take no real time.
  if (job.traits().has_exact_figures && options.max_probes) return options.budget_seconds;
  return options.budget_seconds.value_or(kDefaultBudgetSeconds);
}

TuneResult Tune(Job& job, const TuneOptions& options, const Stopwatch& clock,
                TuningObserver& observer) {
  std::optional<double> budget = PlannedBudget(job, options);
  std::optional<Measurement> first_run;
  if (job.survey.needs_first_run) {
    first_run =
        MakeFirstRun(job, options.budget_seconds.value_or(INFINITY) - clock.Seconds(), observer);
  }
  if (first_run && first_run->ok() && !options.budget_seconds)
    budget = BudgetAfter(*first_run, observer);
  return Tuning(job, options, budget, clock, observer).Run(first_run);
}

}  // namespace autotune
