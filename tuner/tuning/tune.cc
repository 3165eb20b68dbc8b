#include "tuner/tuning/tune.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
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
#include "search/policy/recommendation.h"
#include "search/policy/search.h"
#include "search/policy/search_options.h"
#include "search/space/space.h"
#include "tuner/formats/store.h"
#include "tuner/tuning/budget.h"
#include "tuner/tuning/first_run.h"
#include "tuner/tuning/offers.h"
#include "tuner/tuning/side_trials.h"
#include "tuner/tuning/trial_runner.h"
#include "tuner/tuning/vetting.h"

namespace autotune {
namespace {

// The share of the budget that is kept for side trials, if some are sure to be needed.
constexpr double kSideTrialShare = 0.08;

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
  Tuning(Job& job, const TuneOptions& options, const Budget& budget, const Stopwatch& clock,
         TuningObserver& observer)
      : job_(job),
        options_(options),
        budget_(budget),
        clock_(clock),
        observer_(observer),
        runner_(job, observer),
        vetting_(job, runner_),
        search_(NewSearch()),
        identity_(SearchIdentity(job, options)) {}

  TuneResult Run(const std::optional<Measurement>& first_run) && {
    observer_.OnPlan(job_.problem.space, budget_.Total(), job_.problem.space.size());
    if (options_.is_fresh) runner_.ChangeStore([](Store& store) { store.StartAfresh(); });
    if (first_run) TakeFirstRun(*first_run);
    if (!search_->stopped()) Resume();
    RunTrials();
    Conclude();
    return std::move(result_);
  }

 private:
  int64_t HostsLeft() const {
    return job_.site.cluster ? std::ssize(job_.site.cluster->hosts()) : 1;
  }

  const Config& Today() const { return job_.problem.baseline->candidates.back(); }

  std::unique_ptr<Search> NewSearch() const {
    const Space& posed = job_.problem.space;
    const auto may_win = [&](const Config& config) {
      return !keeps_split_ || config.at(knob::kBatchSize) == Today().at(knob::kBatchSize);
    };
    Space space = keeps_split_ ? Space() : posed;
    for (size_t i = 0; keeps_split_ && i < posed.size(); ++i) {
      if (may_win(posed.At(i))) space.Add(posed.At(i), posed.in_between(i));
    }
    for (const Config& config : added_) {
      if (IsStillPossible(config) && may_win(config) && !space.Find(config)) space.Add(config);
    }
    return std::make_unique<Search>(std::move(space),
                                    SearchOptionsOf(job_, options_, budget_.search_seconds));
  }

  // The work that is no part of the search has its own share of the budget.
  template <typename Work>
  auto BesideSearch(const Work& work) {
    const Stopwatch beside;
    auto value = work();
    seconds_beside_ += beside.Seconds();
    return value;
  }

  double SearchSeconds() const {
    return ElapsedSeconds() -
           (budget_.is_fixed ? std::min(seconds_beside_, budget_.spare_seconds) : seconds_beside_);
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
    search_->Tell(run);
    // What stops today's config is likely to stop every other, unless it was the loss of a host.
    const bool is_broken = run.status == Status::kFailed || run.status == Status::kTimeout;
    if (is_broken && Count(run.config, knob::kNodes) <= HostsLeft())
      search_->Stop(Stopped::kExhausted);
  }

  void Resume() {
    const Store* store = runner_.store();
    if (store == nullptr) return;
    std::vector<Measurement> probes = store->Recall(job_.site.limits);
    for (Measurement& probe : probes) probe.config = With(job_.problem.implied, probe.config);
    std::erase_if(probes,
                  [&](const Measurement& probe) { return ReadBack(job_, probe).has_value(); });
    const size_t own = search_->probes().size();
    // Of a finished search on a cluster, the store recalls only the probes of one node.
    search_->Resume(probes, job_.site.cluster ? std::nullopt : store->FinishedSearch(identity_));
    for (const Measurement& probe : search_->probes() | std::views::drop(own))
      result_.recalled.insert(probe.config);
    if (!result_.recalled.empty()) {
      observer_.OnNote(fmt::format("going on from {} in the store; --fresh ignores them",
                                   Plural(result_.recalled.size(), "probe")));
    }
  }

  void RunTrials() {
    for (;;) {
      if (job_.site.cluster) search_->LimitNodes(HostsLeft());
      const std::optional<Trial> trial = Plan([&] { return search_->Ask(SearchSeconds()); });
      const bool explores = trial && trial->purpose != Purpose::kConfirm;
      if (!explores && BesideSearch([&] { return ReviseFinalists(); })) continue;
      if (!trial) return;
      if (!explores) StoreEndOfSearch();
      const std::optional<Measurement> result = runner_.Run(*trial);
      if (!result) return;
      recorded_seconds_ += result->wall_seconds.value_or(0);
      const auto objection =
          explores ? BesideSearch([&] { return vetting_.Examine(*result); }) : std::nullopt;
      if (objection && !Interrupted()) {
        Drop(*objection);
        SearchAnew({});
      } else {
        search_->Tell(*result);
      }
    }
  }

  bool IsStillPossible(const Config& config) const {
    const Config today = Today();
    return std::ranges::none_of(dropped_, [&](const std::string& knob) {
      return !job_.description.routes.contains(knob) && config.at(knob) != today.at(knob);
    });
  }

  void Drop(const Objection& objection) {
    for (const auto& [knob, value] : objection.changes) {
      const Route route = job_.description.routes.at(knob);
      if (IsOfSplit(objection)) {
        keeps_split_ = true;
      } else {
        DropRoute(knob, job_);
        vetting_.Forget(knob);
        dropped_.insert(knob);
      }
      outdated_[knob] = route.today;
      // The two flags of a split fall together, and one finding says so.
      if (knob == knob::kAccumulation && objection.changes.contains(knob::kBatchSize)) continue;
      const Finding finding = FindingOfDropped(objection, knob, route, job_.description.routes);
      observer_.OnNote("    " + finding.message);
      result_.evidence.dropped.push_back(finding);
    }
    runner_.Restart();
  }

  // The search starts again from the probes that still hold, and from these new ones.
  void SearchAnew(const std::vector<Measurement>& added) {
    std::vector<Measurement> probes = search_->probes();
    std::erase_if(probes, [&](const Measurement& probe) {
      return !Difference(outdated_, probe.config).empty();
    });
    outdated_.clear();
    for (const Measurement& probe : added) {
      added_.push_back(probe.config);
      budget_.MakeRoomToConfirm(probe, *job_.first_run, SearchSeconds());
    }
    const std::optional<Stopped> stopped = search_->stopped();
    search_ = NewSearch();
    for (const Measurement& probe : probes) search_->Tell(probe);
    for (const Measurement& probe : added) search_->Tell(probe);
    if (stopped) search_->Stop(*stopped);
  }

  // It goes through the routes that the changes have, until one works.
  std::optional<Measurement> TryChanges(Trial trial, const Config& changes) {
    trial.config = With(trial.config, changes);
    while (IsStillPossible(trial.config)) {
      std::optional<Measurement> result = runner_.RunAside(trial, ToString(changes));
      if (result && result->ok())
        observer_.OnNote(
            fmt::format("      {} samples/s", FormatNumber(result->samples_per_second)));
      const auto objection = result ? vetting_.Examine(*result) : std::nullopt;
      if (Interrupted()) break;
      if (!objection) return result;
      Drop(*objection);
    }
    return std::nullopt;
  }

  // Returns true if the search has been started anew, and so may have other finalists.
  bool ReviseFinalists() {
    if (!job_.first_run || search_->probes().empty()) return false;
    if (!std::exchange(has_tried_last_, true) && TryLast()) return true;
    const std::vector<Config> finalists = search_->Finalists();
    const std::optional<Objection> objection = vetting_.Audit(finalists);
    if (!objection || Interrupted()) return false;

    // The finalist's other changes may still pay, or the same ones by another route.
    const auto objected = std::ranges::find_if(finalists, [&](const Config& config) {
      return Difference(objection->changes, config).size() < objection->changes.size();
    });
    Config leader = objected != finalists.end() ? *objected : Today();
    Drop(*objection);
    const Config today = Today();
    for (const auto& [knob, value] : objection->changes) {
      if (IsOfSplit(*objection) || !job_.description.routes.contains(knob))
        leader[knob] = today.at(knob);
    }
    const bool is_known = Difference(outdated_, leader).empty() &&
                          std::ranges::count(search_->probes(), leader, &Measurement::config) > 0;
    const auto again =
        is_known ? std::nullopt : TryChanges({today, Purpose::kExplore}, Difference(leader, today));
    SearchAnew(again ? std::vector{*again} : std::vector<Measurement>());
    return true;
  }

  bool TryLast() {
    const Config changes = job_.survey.tried_last;
    const std::optional<Config> leader = search_->Leader();
    const double usual = SecondsToConfirm(*job_.first_run);
    const double seconds = budget_.SecondsToCompile(usual, seconds_beside_);
    if (changes.empty() || !leader || seconds == 0 || search_->stopped() == Stopped::kMaxProbes)
      return false;
    const Trial trial{.config = *leader, .purpose = Purpose::kExplore, .seconds_allowed = seconds};
    std::optional<Measurement> result = TryChanges(trial, changes);
    const auto led = std::ranges::find(search_->probes(), *leader, &Measurement::config);
    // Its rate has paid for compiling. Later starts find the kernels in PyTorch's cache.
    if (result && result->ok() && result->compile_seconds && WorkRate(*result) > WorkRate(*led)) {
      const std::optional<Measurement> warm = TryChanges(trial, changes);
      if (warm && warm->ok()) result = warm;
    }
    SearchAnew(result ? std::vector{*result} : std::vector<Measurement>());
    return true;
  }

  void StoreEndOfSearch() {
    const std::optional<Stopped> stopped = search_->stopped();
    runner_.ChangeStore([&](Store& store) {
      if (stopped && !store.FinishedSearch(identity_)) store.AddFinishedSearch(identity_, *stopped);
    });
  }

  void Conclude() {
    Evidence& evidence = result_.evidence;
    const Recommendation& found =
        evidence.recommendation.emplace(Plan([&] { return search_->Recommend(); }));
    evidence.probes = found.Figures();
    if (found.best) evidence.audited = vetting_.Audited(found.best->config);
    if (found.best && found.stopped != Stopped::kInterrupted) {
      StoreEndOfSearch();
      runner_.ChangeStore([&](Store& store) {
        store.AddFinishedTune(
            {*found.best, found.confirmed, found.speedup, options_.limits_as_typed});
      });
      const bool has_probes_left = found.stopped != Stopped::kMaxProbes;
      const auto try_changes = [&](const Config& config, const Config& changes) {
        Trial trial{config, Purpose::kExplore};
        if (budget_.is_fixed)
          trial.seconds_allowed = budget_.Total().value_or(0) - ElapsedSeconds();
        return TryChanges(trial, changes);
      };
      if (has_probes_left) {
        const double left = budget_.Total().value_or(0) - ElapsedSeconds();
        evidence.offers =
            MeasureOffers(evidence, try_changes, runner_, budget_.is_fixed ? left : INFINITY);
      }
      RunSideTrials(runner_, has_probes_left ? budget_.Total().value_or(0) - ElapsedSeconds() : 0,
                    evidence);
    }
    evidence.wall_seconds = ElapsedSeconds();
  }

  Job& job_;
  const TuneOptions& options_;
  Budget budget_;
  const Stopwatch& clock_;
  TuningObserver& observer_;
  TrialRunner runner_;
  Vetting vetting_;
  std::vector<Config> added_;      // They were probed beside the search, and may win.
  std::set<std::string> dropped_;  // These knobs have lost a route.
  Config outdated_;  // Probes with other values of these went by a route that has been dropped.
  bool keeps_split_ = false;  // Another split of the global batch gave another gradient.
  bool has_tried_last_ = false;
  double seconds_beside_ = 0;
  std::unique_ptr<Search> search_;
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
  std::optional<Measurement> first_run;
  if (job.survey.needs_first_run) {
    first_run =
        MakeFirstRun(job, options.budget_seconds.value_or(INFINITY) - clock.Seconds(), observer);
  }
  const Budget budget =
      PlanBudget(job, PlannedBudget(job, options), options.budget_seconds.has_value(), observer);
  return Tuning(job, options, budget, clock, observer).Run(first_run);
}

}  // namespace autotune
