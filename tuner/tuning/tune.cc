#include "tuner/tuning/tune.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <ranges>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "base/humanize.h"
#include "probes/system/process/interrupt.h"
#include "search/domain/config.h"
#include "search/domain/knob_names.h"
#include "search/domain/knobs.h"
#include "search/domain/measurement.h"
#include "search/domain/trial.h"
#include "search/policy/cost_model.h"
#include "search/policy/recommendation.h"
#include "search/policy/search.h"
#include "search/policy/search_options.h"
#include "search/space/space.h"
#include "tuner/formats/related_tunes.h"
#include "tuner/formats/store.h"
#include "tuner/tuning/budget.h"
#include "tuner/tuning/first_run.h"
#include "tuner/tuning/side_trials.h"
#include "tuner/tuning/traced_help.h"
#include "tuner/tuning/trial_runner.h"
#include "tuner/tuning/vetted_search.h"
#include "tuner/tuning/vetting.h"

namespace autotune {
namespace {

// The share of the budget that is kept for side trials, if some are sure to be needed.
constexpr double kSideTrialShare = 0.08;
constexpr double kMostSideTrialShare = 0.3;
// Traces may take this share before the search, and half of it beyond the budget after it.
constexpr double kTracingShare = 0.1;

std::optional<Config> StoredBestElsewhere(const Job& job, const TuneOptions& options) {
  if (options.is_fresh || job.traits().has_exact_figures) return std::nullopt;
  return BestElsewhere(job.options.store_folder, job.description.name,
                       StoreKeyOf(job.description, job.site.record));
}

SearchOptions SearchOptionsOf(const Job& job, const TuneOptions& options,
                              const std::optional<Config>& best_elsewhere,
                              std::optional<double> budget) {
  constexpr double kLeastWatchSeconds = 12;
  constexpr double kWatchesInBudget = 15;
  const double watch = options.watch_seconds.value_or(
      std::max(kLeastWatchSeconds, options.budget_seconds.value_or(0) / kWatchesInBudget));
  if (budget && HasSideTrials(job)) {
    const double companions = job.first_run
                                  ? static_cast<double>(job.workload->Companions().size()) *
                                        SecondsToRepeat(*job.first_run)
                                  : 0;
    *budget -= std::clamp(companions, kSideTrialShare * *budget, kMostSideTrialShare * *budget);
  }
  return {.budget_seconds = budget,
          .max_probes = options.max_probes,
          .objective = job.objective,
          .baseline = job.problem.baseline,
          .has_exact_figures = job.traits().has_exact_figures,
          .rounds = options.confirm_rounds,
          .watch_seconds = job.traits().is_users_program ? watch : 0,
          .seed = job.options.seed,
          .may_extend_budget =
              job.traits().is_users_program && !options.budget_seconds && !options.confirm_rounds,
          .liveness = job.survey.liveness,
          .best_elsewhere = best_elsewhere};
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
  Tuning(Job& job, const TuneOptions& options, const Budget& budget, const Stopwatch& clock,
         TuningObserver& observer)
      : job_(job),
        options_(options),
        clock_(clock),
        observer_(observer),
        runner_(job, observer),
        best_elsewhere_(StoredBestElsewhere(job, options)),
        vetted_(
            job, budget,
            std::bind_front(SearchOptionsOf, std::cref(job), std::cref(options), best_elsewhere_),
            clock, runner_, observer),
        identity_(SearchIdentity(job, options)) {}

  TuneResult Run(FirstRun first_run) && {
    observer_.OnPlan(job_.problem.space, vetted_.budget().Total(), job_.problem.space.size());
    if (options_.is_fresh) runner_.ChangeStore([](Store& store) { store.StartAfresh(); });
    if (first_run.probe) TakeFirstRun(*first_run.probe);
    if (first_run.probe && first_run.running)
      runner_.TakeOver(*first_run.running, first_run.probe->config);
    if (!search().stopped()) Resume();
    RunTrials();
    Conclude();
    return std::move(result_);
  }

 private:
  Search& search() { return vetted_.search(); }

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
    search().Tell(run);
    // What stops today's config is likely to stop every other, unless it was the loss of a host.
    const bool is_broken = run.status == Status::kFailed || run.status == Status::kTimeout;
    if (is_broken && Count(run.config, knob::kNodes) <= HostsLeft())
      search().Stop(Stopped::kExhausted);
  }

  void Resume() {
    const Store* store = runner_.store();
    if (store == nullptr) return;
    std::vector<Measurement> probes = store->Recall(job_.site.limits);
    for (Measurement& probe : probes) probe.config = With(job_.problem.implied, probe.config);
    std::erase_if(probes,
                  [&](const Measurement& probe) { return ReadBack(job_, probe).has_value(); });
    const size_t own = search().probes().size();
    // Of a finished search on a cluster, the store recalls only the probes of one node.
    search().Resume(probes, job_.site.cluster ? std::nullopt : store->FinishedSearch(identity_));
    for (const Measurement& probe : search().probes() | std::views::drop(own))
      result_.recalled.insert(probe.config);
    if (!result_.recalled.empty()) {
      observer_.OnNote(fmt::format("going on from {} in the store; --fresh ignores them",
                                   Plural(result_.recalled.size(), "probe")));
    } else if (best_elsewhere_) {
      observer_.OnNote(
          "starting near what won on other hardware, versions or code in the store; --fresh "
          "ignores that");
    }
  }

  void ShowLeadInDoubt() {
    const size_t rounds = search().rounds_done();
    constexpr double kSecondsBetweenLines = 30;
    if (rounds == rounds_shown_ || clock_.Seconds() < next_showing_) return;
    rounds_shown_ = rounds;
    next_showing_ = clock_.Seconds() + kSecondsBetweenLines;
    if (const std::optional<Speedup> lead = search().LeadInDoubt())
      observer_.OnNote(fmt::format("    after {}: {}", Plural(rounds, "round"), ToString(*lead)));
  }

  void RunTrials() {
    for (;;) {
      if (job_.site.cluster) search().LimitNodes(HostsLeft());
      const std::optional<Trial> trial = Plan([&] { return vetted_.Ask(ElapsedSeconds()); });
      const bool explores = trial && trial->purpose != Purpose::kConfirm;
      if (!explores && vetted_.ReviseFinalists()) continue;
      if (!trial) return;
      if (!explores) StoreEndOfSearch();
      ShowLeadInDoubt();
      const std::optional<Measurement> result = runner_.Run(*trial);
      if (!result) return;
      recorded_seconds_ += result->wall_seconds.value_or(0);
      if (explores) {
        vetted_.TellProbe(*result);
      } else {
        search().Tell(*result);
      }
    }
  }

  void StoreEndOfSearch() {
    const std::optional<Stopped> stopped = search().stopped();
    runner_.ChangeStore([&](Store& store) {
      if (stopped && !store.FinishedSearch(identity_)) store.AddFinishedSearch(identity_, *stopped);
    });
  }

  void Conclude() {
    Evidence& evidence = result_.evidence;
    const Recommendation& found =
        evidence.recommendation.emplace(Plan([&] { return search().Recommend(); }));
    evidence.probes = found.Figures();
    if (found.best) evidence.audited = vetted_.Audited(found.best->config);
    if (found.best && found.stopped != Stopped::kInterrupted) {
      StoreEndOfSearch();
      runner_.ChangeStore([&](Store& store) {
        store.AddFinishedTune(
            {*found.best, found.confirmed, found.speedup, options_.limits_as_typed});
      });
      const bool has_probes_left = found.stopped != Stopped::kMaxProbes;
      // The user has asked for the companions, so within a fixed budget they come before the
      // offers.
      const std::optional<double> fixed = options_.budget_seconds;
      if (fixed) RunCompanions(runner_, *fixed - ElapsedSeconds(), evidence);
      if (has_probes_left) evidence.offers = vetted_.Offers(evidence);
      if (!fixed) RunCompanions(runner_, INFINITY, evidence);
      RunSideTrials(runner_,
                    has_probes_left ? vetted_.budget().Total().value_or(0) - ElapsedSeconds() : 0,
                    evidence);
    }
    runner_.Restart();
    evidence.dropped = vetted_.findings();
    evidence.wall_seconds = ElapsedSeconds();
  }

  const Job& job_;
  const TuneOptions& options_;
  const Stopwatch& clock_;
  TuningObserver& observer_;
  TrialRunner runner_;
  std::optional<Config> best_elsewhere_;
  VettedSearch vetted_;
  std::string identity_;
  double recorded_seconds_ = 0;  // What the trials so far say that they cost.
  size_t rounds_shown_ = 0;
  double next_showing_ = 0;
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
  FirstRun first_run;
  if (job.survey.needs_first_run) {
    first_run =
        MakeFirstRun(job, options.budget_seconds.value_or(INFINITY) - clock.Seconds(), observer);
  }
  if (options.budget_seconds &&
      LeaveOutWhatCannotBeAudited(*options.budget_seconds - clock.Seconds(), job, observer)) {
    first_run.running.reset();
  }
  const Budget budget =
      PlanBudget(job, PlannedBudget(job, options), options.budget_seconds.has_value(), observer);
  TracedHelp traced(job, observer);
  const double seconds_to_trace = kTracingShare * budget.Total().value_or(0);
  job.too_large = traced.TooLargeBatches(seconds_to_trace);
  TuneResult result = Tuning(job, options, budget, clock, observer).Run(std::move(first_run));
  if (const Measurement* best = result.evidence.best(); best != nullptr && !Interrupted()) {
    const double left = budget.Total().value_or(0) - clock.Seconds();
    result.evidence.peak_share = traced.ShareOfPeakIn(*best, left + seconds_to_trace / 2);
  }
  return result;
}

}  // namespace autotune
