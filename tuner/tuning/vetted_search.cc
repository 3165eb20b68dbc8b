#include "tuner/tuning/vetted_search.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "base/humanize.h"
#include "probes/system/process/interrupt.h"
#include "search/domain/knobs.h"
#include "tuner/tuning/offers.h"
#include "tuner/tuning/traced_help.h"

namespace autotune {

VettedSearch::VettedSearch(Job& job, const Budget& budget, OptionsFor options_for,
                           const Stopwatch& clock, TrialRunner& runner, TuningObserver& observer)
    : job_(job),
      budget_(budget),
      options_for_(std::move(options_for)),
      clock_(clock),
      runner_(runner),
      observer_(observer),
      vetting_(job, runner),
      search_(NewSearch()) {}

double VettedSearch::SecondsBeside() const {
  return budget_.SecondsBeside(runner_.seconds_aside(), search_->stopped().has_value());
}

void VettedSearch::BookRunsAside() {
  budget_.AddToSpare(runner_.seconds_aside() - budget_.spare_seconds,
                     "trying out the flags and switches took longer than planned", observer_);
}

std::optional<Trial> VettedSearch::Ask(double elapsed_seconds) {
  const double added_before = search_->added_seconds();
  std::optional<Trial> trial = search_->Ask(elapsed_seconds - SecondsBeside());
  budget_.AddToSearch(search_->added_seconds() - added_before, "the gain is still in doubt",
                      observer_);
  return trial;
}

void VettedSearch::TellProbe(const Measurement& probe) {
  if (!job_.first_run) {
    search_->Tell(probe);
    return;
  }
  const std::optional<Objection> objection = vetting_.Examine(probe);
  BookRunsAside();
  if (!objection) {
    search_->Tell(probe);
  } else if (!Interrupted()) {
    Drop(*objection);
    SearchAnew({});
  }
}

bool VettedSearch::ReviseFinalists() {
  if (!job_.first_run || search_->probes().empty()) return false;
  const bool has_revised = Revise();
  BookRunsAside();
  return has_revised;
}

std::vector<Offer> VettedSearch::Offers(const Evidence& evidence) {
  const auto seconds_left = [&] { return budget_.Total().value_or(INFINITY) - clock_.Seconds(); };
  const auto make_room = [&](double seconds) {
    if (!Interrupted())
      budget_.AddToSpare(seconds - seconds_left(), "the offers need more time", observer_);
    return seconds_left();
  };
  bool has_timed = false;
  const auto try_changes = [&](const Config& config, const Config& changes) {
    has_timed = true;
    return TryChanges({.config = config,
                       .purpose = Purpose::kExplore,
                       .seconds_allowed = seconds_left(),
                       .process = Process::kAny},
                      changes);
  };
  const std::vector<Config> candidates = OffersToTry();
  if (const std::optional<Speedup>& gain = evidence.recommendation->speedup;
      gain && !candidates.empty()) {
    observer_.OnNote(
        fmt::format("    confirmed: {}. Ctrl-C now keeps that.\n    Next, changes that would alter "
                    "the training are timed, to be offered if they pay",
                    ToString(*gain)));
  }
  std::vector<Offer> offers = MeasureOffers(evidence, candidates, try_changes, runner_, make_room);
  if (offers.empty() && has_timed && !Interrupted())
    observer_.OnNote(
        "    nothing is offered, since none of these would end your run a tenth sooner");
  return offers;
}

const Config& VettedSearch::Today() const { return job_.problem.baseline->candidates.back(); }

std::unique_ptr<Search> VettedSearch::NewSearch() const {
  const Space& posed = job_.problem.space;
  const auto may_win = [&](const Config& config) {
    return (!keeps_split_ || config.at(knob::kBatchSize) == Today().at(knob::kBatchSize)) &&
           !IsAmongTooLarge(config, job_.too_large);
  };
  const bool is_narrowed = keeps_split_ || !job_.too_large.empty();
  Space space = is_narrowed ? Space() : posed;
  for (size_t i = 0; is_narrowed && i < posed.size(); ++i) {
    if (may_win(posed.At(i))) space.Add(posed.At(i), posed.in_between(i));
  }
  for (const Config& config : added_) {
    if (IsStillPossible(config) && may_win(config) && !space.Find(config)) space.Add(config);
  }
  return std::make_unique<Search>(std::move(space), options_for_(budget_.search_seconds));
}

bool VettedSearch::IsStillPossible(const Config& config) const {
  const Config& today = Today();
  return std::ranges::none_of(dropped_, [&](const std::string& knob) {
    return !job_.description.routes.contains(knob) && config.at(knob) != today.at(knob);
  });
}

void VettedSearch::Drop(const Objection& objection) {
  runner_.Restart();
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
    findings_.push_back(finding);
  }
}

// The search starts again from the probes that still hold, and from these new ones.
void VettedSearch::SearchAnew(const std::vector<Measurement>& added) {
  std::vector<Measurement> probes = search_->probes();
  std::erase_if(probes, [&](const Measurement& probe) {
    return !Difference(outdated_, probe.config).empty();
  });
  outdated_.clear();
  for (const Measurement& probe : added) {
    added_.push_back(probe.config);
    budget_.MakeRoomToConfirm(probe, *job_.first_run, clock_.Seconds() - SecondsBeside(),
                              observer_);
  }
  const std::optional<Stopped> stopped = search_->stopped();
  search_ = NewSearch();
  for (const Measurement& probe : probes) search_->Tell(probe);
  for (const Measurement& probe : added) search_->Tell(probe);
  if (stopped) search_->Stop(*stopped);
}

// It goes through the routes that the changes have, until one works.
std::optional<Measurement> VettedSearch::TryChanges(Trial trial, const Config& changes) {
  trial.config = With(trial.config, changes);
  while (IsStillPossible(trial.config)) {
    std::optional<Measurement> result = runner_.RunAside(trial, ToString(changes));
    if (result && result->ok())
      observer_.OnNote(fmt::format("      {} samples/s", FormatNumber(result->samples_per_second)));
    const auto objection = result ? vetting_.Examine(*result) : std::nullopt;
    if (Interrupted()) break;
    if (!objection) return result;
    Drop(*objection);
  }
  return std::nullopt;
}

bool VettedSearch::Revise() {
  if (!std::exchange(has_tried_last_, true) && TryLast()) return true;
  const std::vector<Config> finalists = search_->Finalists();
  const std::optional<Objection> objection = vetting_.Audit(finalists);
  if (!objection || Interrupted()) return false;

  const auto objected = std::ranges::find_if(finalists, [&](const Config& config) {
    return Difference(objection->changes, config).size() < objection->changes.size();
  });
  Config leader = objected != finalists.end() ? *objected : Today();
  Drop(*objection);
  if (IsOfSplit(*objection)) {
    for (const auto& [knob, value] : objection->changes) leader[knob] = Today().at(knob);
  }
  SearchAnew(WhatIsLeftOf(leader));
  return true;
}

// Once a route is dropped, a leader's other changes may still pay, or the same ones by another
// route. It gives no probe if the search has one that still holds.
std::vector<Measurement> VettedSearch::WhatIsLeftOf(Config leader) {
  const Config today = Today();
  for (const std::string& knob : dropped_) {
    if (!job_.description.routes.contains(knob)) leader[knob] = today.at(knob);
  }
  const bool is_known = Difference(outdated_, leader).empty() &&
                        std::ranges::count(search_->probes(), leader, &Measurement::config) > 0;
  const auto again =
      is_known ? std::nullopt : TryChanges({today, Purpose::kExplore}, Difference(leader, today));
  return again ? std::vector{*again} : std::vector<Measurement>();
}

bool VettedSearch::TryLast() {
  const Config changes = job_.survey.tried_last;
  const std::optional<Config> leader = search_->Leader();
  const double usual = SecondsToConfirm(*job_.first_run);
  const double seconds = budget_.SecondsToCompile(usual, runner_.seconds_aside());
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
  std::vector<Measurement> added = WhatIsLeftOf(*leader);
  if (result) added.push_back(*result);
  SearchAnew(added);
  return true;
}

// A split that the search was free to choose is no offer.
std::vector<Config> VettedSearch::OffersToTry() const {
  std::vector<Config> offers = job_.survey.offers;
  std::erase_if(offers, [&](const Config& changes) {
    return changes.contains(knob::kAccumulation) && job_.survey.Takes(knob::kAccumulation) &&
           GlobalBatch(With(Today(), changes)) == GlobalBatch(Today()) && !keeps_split_;
  });
  return offers;
}

}  // namespace autotune
