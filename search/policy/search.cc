#include "search/policy/search.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "search/domain/knobs.h"

namespace autotune {
namespace {

constexpr size_t kMostFinalists = 3;
// A probe this far behind the leader may still be the faster: one process differs so from the next.
constexpr double kWithinNoise = 1.1;
// A shared host may slow down this much between two probes.
constexpr double kWithinDrift = 1.25;
// A round that has begun may run this far past the budget rather than be lost.
constexpr double kGrace = 1.07;

std::optional<Measurement> BestUnchanged(std::vector<Rated> results, const Config& baseline) {
  std::erase_if(results, [&](const Rated& result) {
    return ChangesLearning(result.measured.config, baseline);
  });
  if (results.empty()) return std::nullopt;
  return BestOf(results).measured;
}

size_t EraseConfig(std::vector<Rated>& results, const Config& config) {
  return std::erase_if(results,
                       [&](const Rated& result) { return result.measured.config == config; });
}

}  // namespace

Search::Search(Space space, SearchOptions options)
    : space_(std::move(space)),
      options_(std::move(options)),
      log_(space_, options_),
      exploration_(space_, options_, log_) {}

size_t Search::Resume(const std::vector<Measurement>& results, std::optional<Stopped> finished) {
  for (const Measurement& result : results) log_.Recall(result);
  const bool has_baseline = !options_.baseline || log_.BaselineResult() != nullptr;
  if (finished && has_baseline && !log_.Ranking().empty()) exploration_.Stop(*finished);
  return log_.probes().size();
}

std::optional<Trial> Search::Ask(double elapsed_seconds) {
  if (exploring_) {
    if (auto trial = exploration_.Next(elapsed_seconds)) return trial;
    exploring_ = false;
    if (!options_.has_exact_figures) PlanConfirmation(elapsed_seconds);
  }
  std::optional<Trial> trial;
  if (confirmation_ && !over_) trial = NextRun(*confirmation_, elapsed_seconds);
  over_ = !trial;
  return trial;
}

std::optional<Speedup> Search::LeadInDoubt() const {
  if (!confirmation_ || options_.rounds || !confirmation_->CanJudge()) return std::nullopt;
  Recommendation so_far;
  if (const Measurement* baseline = log_.BaselineResult()) so_far.baseline = *baseline;
  for (const Speedup& lead : Judge(*confirmation_, so_far)) {
    if (!IsKnown(lead, rounds_done())) return lead;
  }
  return std::nullopt;
}

std::optional<Trial> Search::NextRun(Confirmation& confirmation, double elapsed_seconds) {
  constexpr double kWorthSettling = 1.05;
  const std::optional<Trial> next = turns_->Next();
  if (next && next->process == Process::kTurn && elapsed_seconds >= options_.budget())
    Keep(turns_->EndTurns());
  const std::optional<Speedup> lead = LeadInDoubt();
  const bool is_known = !options_.rounds && confirmation.CanJudge() && !lead;
  if (is_known || !confirmation.Next()) return std::nullopt;
  if (!std::exchange(was_cut_short_, false)) {
    if (auto trial = ConfirmingTrial(confirmation, elapsed_seconds)) return trial;
  }
  // While the results decide whether there will be more rounds, no look counts as the last.
  if (!std::exchange(options_.may_extend_budget, false)) {
    confirmation.Close();
    return std::nullopt;
  }
  if (!lead || lead->proven() || lead->ratio < kWorthSettling) return std::nullopt;
  for (const Measurement& run : confirmation_runs_) added_seconds_ += run.wall_seconds.value_or(0);
  options_.budget_seconds = options_.budget() + added_seconds_;
  return ConfirmingTrial(confirmation, elapsed_seconds);
}

std::optional<Trial> Search::ConfirmingTrial(const Confirmation& confirmation,
                                             double elapsed_seconds) {
  const std::optional<Trial> next = turns_->Next();
  const bool is_extra = !options_.rounds && confirmation.CanJudge() && !turns_->IsWithinRound();
  if (!next ||
      (is_extra && confirmation.SecondsOfLatestRound() > options_.budget() - elapsed_seconds))
    return std::nullopt;
  Trial trial = *next;
  if (trial.process == Process::kTurn) {
    seconds_left_.reset();
    trial.seconds_allowed = kGrace * options_.budget() - elapsed_seconds;
    return trial;
  }
  trial.seconds_to_see = std::max(trial.seconds_to_see, SecondsToSee(trial.config));
  if (!options_.budget_seconds) return trial;
  const double left = seconds_left_.emplace(kGrace * *options_.budget_seconds - elapsed_seconds);
  const Measurement& probe = *log_.Find(trial.config);
  const double expected = SecondsToConfirm(probe);

  // The runs without which nothing is confirmed share what is left, by what their probes cost. So a
  // host that has slowed down costs each of them a step, and not the last of them its turn.
  double needed = 0;
  for (const Config& run : confirmation.RunsNeeded()) needed += SecondsToConfirm(*log_.Find(run));
  if (needed > 0) trial.seconds_wanted = left * expected / needed;
  trial.seconds_to_see =
      std::clamp(std::min(left, trial.seconds_wanted) - expected, 0.0, trial.seconds_to_see);
  trial.seconds_allowed = std::min(left, options_.Patience(expected + trial.seconds_to_see));
  if (left <= 0.8 * (needed > 0 ? SecondsToRepeat(probe) : expected)) return std::nullopt;
  return trial;
}

// The first round looks long. The others look as long as it takes to meet what that one met. Where
// turns will follow, a long look at the first start does for all.
double Search::SecondsToSee(const Config& config) const {
  std::optional<double> seconds = settling_seconds_;
  for (const Measurement& run : confirmation_runs_) {
    if (run.config == config)
      seconds = std::max(seconds.value_or(0), run.settling_seconds.value_or(0));
  }
  return std::min(seconds.value_or(long_look_seconds_), options_.watch_seconds);
}

void Search::Tell(const Measurement& result) {
  if (!confirmation_) {
    log_.Tell(result);
    return;
  }
  if (result.status == Status::kTimeout && seconds_left_ && result.wall_seconds >= seconds_left_) {
    was_cut_short_ = true;  // That is no fault of the config.
    return;
  }
  if (result.is_held && result.settling_seconds)
    settling_seconds_ = std::max(settling_seconds_, result.settling_seconds);
  Keep(turns_->Tell(result));
}

void Search::Keep(const std::vector<Measurement>& runs) {
  confirmation_runs_.insert(confirmation_runs_.end(), runs.begin(), runs.end());
}

void Search::LimitNodes(int64_t most) {
  const auto can_run = [&] {
    return std::ranges::count_if(confirmation_ ? confirmation_->finalists() : std::vector<Config>(),
                                 [&](const Config& config) { return log_.HasHostsFor(config); });
  };
  const auto before = can_run();
  log_.LimitNodes(most);
  if (can_run() == before) return;
  turns_.reset();
  confirmation_.reset();
  exploring_ = true;
}

// The ranking without those that have since failed, and with the winner of a tie in front.
std::vector<Rated> Search::Candidates() const {
  std::vector<Rated> ranking = log_.Ranking();
  for (const Measurement& run : confirmation_runs_) {
    if (!log_.MayWin(run)) EraseConfig(ranking, run.config);
  }
  if (!ranking.empty()) {
    const auto best = ranking.begin() + (&BestOf(ranking) - ranking.data());
    std::rotate(ranking.begin(), best, best + 1);
  }
  // A change that needs a process of its own takes much longer to confirm, and must be worth that.
  const Measurement* baseline = log_.BaselineResult();
  const auto live = std::ranges::find_if(ranking, [&](const Rated& each) {
    return baseline != nullptr && each.measured.config != baseline->config &&
           options_.liveness.CanSwitch(baseline->config, each.measured.config);
  });
  if (live != ranking.end() && live->rate * (1 + 2 * kTie) > ranking.front().rate)
    std::rotate(ranking.begin(), live, live + 1);
  return ranking;
}

std::optional<Config> Search::Leader() const {
  const std::vector<Rated> candidates = Candidates();
  return candidates.empty() ? std::nullopt : std::optional(candidates.front().measured.config);
}

std::vector<Config> Search::Finalists() const {
  if (confirmation_) return confirmation_->finalists();
  const std::optional<Measurement> best = Recommend().best;
  return best ? std::vector{best->config} : std::vector<Config>();
}

void Search::PlanConfirmation(double elapsed_seconds) {
  const std::vector<Rated> candidates = Candidates();
  if (candidates.empty()) return;
  const Measurement* baseline = log_.BaselineResult();
  const bool has_baseline = baseline != nullptr && baseline->ok();
  const double budget = options_.budget();
  const auto rounds_for = [&](const std::vector<Config>& configs) {
    const double seconds = log_.RoundSeconds(configs);
    return seconds > 0 ? (budget - elapsed_seconds) / seconds : kAmpleRounds;
  };

  const auto is_close = [&](const Rated& candidate) {
    return candidate.rate * kWithinNoise > candidates.front().rate;
  };

  std::vector<Config> finalists;
  if (has_baseline) finalists.push_back(baseline->config);
  const size_t most = finalists.size() + kMostFinalists;
  const auto invite = [&](const Config& config, size_t rounds_needed) {
    if (std::ranges::count(finalists, config) > 0 || finalists.size() >= most) return;
    finalists.push_back(config);
    if (rounds_for(finalists) <
        static_cast<double>(std::max(rounds_needed, options_.rounds.value_or(0)))) {
      finalists.pop_back();
    }
  };
  // A leader that is too slow to time again gives way to one that may be as fast.
  const auto leader = std::ranges::find_if(candidates, [&](const Rated& candidate) {
    return is_close(candidate) &&
           log_.RoundsToPayFor(candidate.measured) *
                   log_.RoundSeconds({candidate.measured.config}, SecondsToRepeat) <=
               kGrace * budget - elapsed_seconds;
  });
  if (leader == candidates.end()) return;
  if (leader->measured.config != (has_baseline ? baseline->config : Config())) {
    finalists.push_back(leader->measured.config);
  }
  if (options_.objective.min_efficiency) {
    const Config& leanest = options_.objective.Leanest(candidates).measured.config;
    if (std::ranges::count(finalists, leanest) == 0) finalists.push_back(leanest);
  }
  // The best that learns the same is only shown beside the winner. Without a set budget, that is
  // not worth a start in each round.
  if (has_baseline && ChangesLearning(leader->measured.config, baseline->config) &&
      !options_.may_extend_budget) {
    if (const auto same = BestUnchanged(candidates, baseline->config)) {
      invite(same->config, kLeastRounds + 1);
    }
  }
  for (const Rated& candidate : candidates) {
    const Config& config = candidate.measured.config;
    if (is_close(candidate) && config == WithoutLossScaling(leader->measured.config))
      invite(config, kLeastRounds);
  }
  // A further finalist gains little, since it is close. It also widens the interval and takes
  // rounds from the others, so it comes only where there is time for all rounds, and does not keep
  // a clear winner waiting.
  const bool is_clear = has_baseline && leader->rate > kWithinDrift * WorkRate(*baseline);
  for (const Rated& candidate : candidates) {
    if (!options_.liveness.takes_turns && !is_clear && is_close(candidate))
      invite(candidate.measured.config, kAmpleRounds);
  }
  // Turns are cheap, so a baseline that leads meets its best rival even if that seems well behind.
  for (const Rated& candidate : candidates) {
    if (options_.liveness.takes_turns && finalists.size() < 2 &&
        candidate.rate * kWithinDrift > candidates.front().rate) {
      invite(candidate.measured.config, 2);
    }
  }

  // The long look takes at most half of the time that the least rounds leave.
  const auto count = static_cast<double>(finalists.size());
  const double round_seconds = log_.RoundSeconds(finalists);
  const double spare = budget - elapsed_seconds -
                       static_cast<double>(options_.rounds.value_or(kLeastRounds)) * round_seconds;
  long_look_seconds_ = std::clamp(spare / 2 / count, 0.0, options_.watch_seconds);
  std::vector<Measurement> probes;
  probes.reserve(finalists.size());
  for (const Config& finalist : finalists) probes.push_back(*log_.Find(finalist));
  turns_.emplace(confirmation_.emplace(finalists, options_.rounds), probes, options_.liveness);
}

std::vector<Speedup> Search::Judge(const Confirmation& confirmation, Recommendation& result) const {
  const std::vector<Config>& configs = confirmation.finalists();
  std::vector<Rated> candidates = Candidates();
  std::vector<Rated> finalists;
  for (size_t i = 0; i < configs.size(); ++i) {
    const Measurement pooled = confirmation.Result(i);
    if (result.baseline && result.baseline->config == pooled.config) result.baseline = pooled;
    const bool is_candidate = EraseConfig(candidates, pooled.config) > 0;
    if (pooled.ok() && is_candidate) finalists.push_back({pooled, WorkRate(pooled)});
  }
  finalists = options_.objective.ScalingWell(std::move(finalists));
  if (finalists.empty()) return {};
  result.confirmed = true;
  result.rounds = confirmation.rounds_done();
  if (result.baseline && result.baseline->ok()) {
    result.best_unchanged = BestUnchanged(finalists, result.baseline->config);
    result.best_unchanged_confirmed = true;
  }
  const auto position = [&](const Measurement& of) -> size_t {
    return std::ranges::find(configs, of.config) - configs.begin();
  };
  std::vector<Speedup> leads;
  ChooseWinner(
      finalists,
      [&](const Measurement& one, const Measurement& other) {
        return leads.emplace_back(confirmation.Compare(position(one), position(other)));
      },
      result);
  return leads;
}

// The baseline stands, unless a rival is shown to be faster by more than a tie.
void Search::ChooseWinner(std::vector<Rated> finalists, const Compare& compare,
                          Recommendation& result) const {
  // fp16 must be shown to be faster than the same config in bf16, and not only look so.
  const Measurement leader = BestOf(finalists).measured;
  const auto safer = std::ranges::find(finalists, WithoutLossScaling(leader.config),
                                       [](const Rated& other) { return other.measured.config; });
  if (safer != finalists.end() && safer->measured.config != leader.config &&
      (!result.baseline || result.baseline->config != leader.config)) {
    const Speedup lead = compare(leader, safer->measured);
    if (lead.interval && !lead.proven()) EraseConfig(finalists, leader.config);
  }
  result.best = BestOf(finalists).measured;
  if (!result.baseline || !result.baseline->ok()) return;
  const Measurement& baseline = *result.baseline;
  const bool baseline_may_win = EraseConfig(finalists, baseline.config) > 0;
  if (finalists.empty()) return;
  const Measurement& rival = BestOf(finalists).measured;
  const Speedup speedup = compare(rival, baseline);
  const bool worth_changing = (!speedup.interval || speedup.proven()) && speedup.ratio > 1 + kTie;
  // Among exact figures there is no doubt, and a baseline that was only assumed has no claim.
  const bool has_claim = options_.baseline->given || !options_.has_exact_figures;
  const bool stands = has_claim && baseline_may_win && !worth_changing;
  if (result.best->config == baseline.config || stands) {
    result.best = baseline;
    result.challenger = Challenger{rival, speedup};
  } else {
    result.speedup = compare(*result.best, baseline);
  }
}

// Nothing is confirmed. The baseline gets its latest figure, and the best rival is only mentioned.
void Search::KeepBaseline(const std::vector<Rated>& candidates, Recommendation& result) const {
  if (!result.baseline || !result.baseline->ok()) return;
  const auto latest = [&](const Measurement& probe) {
    std::vector<Measurement> runs = confirmation_runs_;
    std::erase_if(runs,
                  [&](const Measurement& run) { return !run.ok() || run.config != probe.config; });
    if (runs.empty()) return probe;
    return runs.size() == 1 ? runs.front() : Pool(runs);
  };
  const Measurement rival = latest(candidates.front().measured);
  const Measurement& baseline = result.baseline.emplace(latest(Measurement(*result.baseline)));
  const bool may_win = std::ranges::any_of(
      candidates, [&](const Rated& other) { return other.measured.config == baseline.config; });
  result.best = may_win ? baseline : rival;
  if (may_win && rival.config != baseline.config)
    result.challenger = Challenger{rival, {WorkRate(rival) / WorkRate(baseline)}};
}

Recommendation Search::Recommend() const {
  Recommendation result{
      .probes = log_.probes(),
      .confirmation_runs = confirmation_runs_,
      .stopped = over_ ? stopped().value_or(Stopped::kInterrupted) : Stopped::kInterrupted,
      .leave_one_out_error = LeaveOneOutError(log_.encoding(), log_.probes())};
  if (const Measurement* baseline = log_.BaselineResult()) result.baseline = *baseline;
  const std::vector<Rated> candidates = Candidates();
  if (candidates.empty()) return result;
  result.best = candidates.front().measured;
  if (options_.has_exact_figures) {
    ChooseWinner(
        candidates,
        [](const Measurement& one, const Measurement& other) {
          return Speedup{WorkRate(one) / WorkRate(other)};
        },
        result);
  } else if (confirmation_ && confirmation_->CanJudge()) {
    Judge(*confirmation_, result);
  }
  if (!options_.has_exact_figures && !result.confirmed) KeepBaseline(candidates, result);
  const Measurement best = *result.best;
  result.round_seconds =
      log_.RoundSeconds({result.challenger ? result.challenger->result.config : best.config});
  if (!result.baseline || !result.baseline->ok() || result.baseline->config == best.config) {
    result.best_unchanged.reset();
    return result;
  }

  const Measurement& baseline = *result.baseline;
  std::vector<Measurement> all_runs = result.probes;
  all_runs.insert(all_runs.end(), confirmation_runs_.begin(), confirmation_runs_.end());
  result.effects = ExplainGain(baseline.config, best.config,
                               Surrogates(log_.encoding(), all_runs, std::nullopt, false));
  const auto same = BestUnchanged(candidates, baseline.config);
  if (!ChangesLearning(best.config, baseline.config)) {
    result.best_unchanged.reset();
  } else if (same && !(result.confirmed && confirmation_ &&
                       std::ranges::count(confirmation_->finalists(), same->config) > 0)) {
    result.best_unchanged = same;
    result.best_unchanged_confirmed = false;
  }
  return result;
}

}  // namespace autotune
