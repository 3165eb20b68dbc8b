#include "tuner/tuning/offers.h"

#include <algorithm>
#include <set>

#include "base/stopwatch.h"
#include "search/domain/knobs.h"
#include "search/domain/objective.h"
#include "search/policy/confirmation.h"
#include "search/policy/cost_model.h"
#include "search/policy/turns.h"

namespace autotune {
namespace {

// A smaller gain is not worth another training.
constexpr double kWorthOffering = 1.1;
// In usual probes. That of a larger batch takes longer, even if it pays.
constexpr double kRoomForOne = 3;

Offer OfferOf(const Measurement& result, const Measurement& best, const Measurement& baseline) {
  std::set<Changes> kinds;
  for (const auto& [knob, value] : Difference(result.config, best.config))
    kinds.insert(FindKnob(knob)->changes);
  Offer offer{.result = result, .speedup = {WorkRate(result) / WorkRate(baseline)}};
  for (const Changes kind : kinds) offer.changes.push_back(ToString(kind));
  return offer;
}

// A run of a fixed number of steps gets longer with a larger batch, however fast its samples are.
bool DoesMoreWork(const Measurement& run, const Measurement& best) {
  return GlobalBatch(run) > GlobalBatch(best) && run.observed.run_steps &&
         run.observed.run_steps == best.observed.run_steps;
}

// An offer is not applied unasked, so it is enough that its gain is proven, or too small to be
// made.
bool AreAllSettled(const Confirmation& confirmation, double least_ratio) {
  if (!confirmation.CanJudge() || confirmation.HasFailed(0)) return false;
  for (size_t i = 1; i < confirmation.finalists().size(); ++i) {
    if (confirmation.HasFailed(i)) continue;
    const Speedup speedup = confirmation.Compare(i, 0);
    if (!speedup.proven() && speedup.ratio >= least_ratio) return false;
  }
  return true;
}

// As many of the offers as there is time for, from the first on, get an interval.
void Confirm(std::vector<Offer>& offers, const Measurement& baseline, double least_ratio,
             TrialRunner& runner, const MakeRoom& make_room) {
  if (offers.empty()) return;
  double all_seconds = SecondsToConfirm(*runner.job().first_run);
  for (const Offer& offer : offers) all_seconds += SecondsToConfirm(offer.result);
  const double seconds_left = make_room(kLeastRounds * all_seconds);
  const Stopwatch clock;

  std::vector<Config> configs{baseline.config};
  std::vector<Measurement> probes{baseline};
  double round_seconds = SecondsToConfirm(*runner.job().first_run);
  for (const Offer& offer : offers) {
    round_seconds += SecondsToConfirm(offer.result);
    if (kLeastRounds * round_seconds > seconds_left) break;
    configs.push_back(offer.result.config);
    probes.push_back(offer.result);
  }
  if (configs.size() == 1) return;
  Confirmation confirmation(configs, kLeastRounds);
  Turns turns(confirmation, probes, runner.job().survey.liveness);
  while (std::optional<Trial> trial = turns.Next()) {
    if (AreAllSettled(confirmation, least_ratio)) break;
    trial->seconds_allowed = seconds_left - clock.Seconds();
    const Config changes = Difference(trial->config, baseline.config);
    const std::string subject = changes.empty() ? "today's config" : ToString(changes);
    const auto run = trial->process == Process::kTurn
                         ? runner.Run(*trial)
                         : runner.RunAside(*trial, subject + " again, to confirm an offer");
    if (!run || (run->status == Status::kTimeout && clock.Seconds() >= seconds_left)) break;
    turns.Tell(*run);
  }
  if (!confirmation.CanJudge() || confirmation.HasFailed(0)) return;
  for (size_t i = 1; i < configs.size(); ++i) {
    Offer& offer = offers[i - 1];
    offer.result = confirmation.Result(i);
    offer.speedup = offer.result.ok() ? confirmation.Compare(i, 0) : Speedup{0};
  }
}

}  // namespace

std::vector<Offer> MeasureOffers(const Evidence& evidence, const std::vector<Config>& candidates,
                                 const TryChanges& try_changes, TrialRunner& runner,
                                 const MakeRoom& make_room) {
  const Job& job = evidence.job;
  if (evidence.best() == nullptr || evidence.baseline() == nullptr || !job.first_run) return {};
  const Measurement& best = *evidence.best();
  const Measurement& baseline = *evidence.baseline();
  const double usual_seconds = SecondsToConfirm(*job.first_run);
  std::vector<Offer> offers;
  const auto pays = [&](const Config& changes, double rate_to_beat) {
    if (Difference(changes, best.config).empty() ||
        make_room(kRoomForOne * usual_seconds) < usual_seconds) {
      return false;
    }
    const std::optional<Measurement> run = try_changes(best.config, changes);
    if (!run || !job.objective.Fits(*run) || DoesMoreWork(*run, best) ||
        WorkRate(*run) < kWorthOffering * rate_to_beat) {
      return false;
    }
    offers.push_back(OfferOf(*run, best, baseline));
    return true;
  };
  const auto ratio = [](const Offer& offer) { return offer.speedup.ratio; };

  Config together;
  for (const Config& changes : candidates) {
    if (pays(changes, WorkRate(best))) together = With(together, changes);
  }
  if (offers.size() > 1) pays(together, WorkRate(std::ranges::max(offers, {}, ratio).result));
  std::ranges::sort(offers, std::greater(), ratio);
  const double least_ratio = kWorthOffering * WorkRate(best) / WorkRate(baseline);
  Confirm(offers, baseline, least_ratio, runner, make_room);
  std::erase_if(offers, [&](const Offer& offer) { return ratio(offer) < least_ratio; });
  std::ranges::sort(offers, std::greater(), ratio);
  return offers;
}

}  // namespace autotune
