#include "search/policy/search.h"

#include <algorithm>
#include <utility>

#include "search/domain/knobs.h"

namespace autotune {
namespace {

constexpr size_t kMostRounds = 8;
constexpr size_t kMostFinalists = 3;
// A probe this far behind the leader may still be the faster: one process differs so from the next.
constexpr double kWithinNoise = 1.1;
// A round that has begun may run this far past the budget rather than be lost.
constexpr double kGrace = 1.07;

std::vector<Config> ConfigsOf(const std::vector<Measurement>& results) {
  std::vector<Config> configs;
  configs.reserve(results.size());
  for (const Measurement& result : results) configs.push_back(result.config);
  return configs;
}

std::optional<Measurement> BestUnchanged(std::vector<Measurement> results, const Config& baseline) {
  std::erase_if(results, [&](const Measurement& r) { return ChangesLearning(r.config, baseline); });
  if (results.empty()) return std::nullopt;
  return results[BestOf(results)];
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
    if (options_.confirm) PlanConfirmation(elapsed_seconds);
  }
  const std::optional<Config> config =
      confirmation_ && !over_ ? confirmation_->Next() : std::nullopt;
  if (config) {
    Trial trial{.config = *config, .purpose = Purpose::kConfirm};
    if (!options_.budget_seconds) return trial;
    // Whether to go on depends on the time alone, never on how the ratios look.
    seconds_left_ = kGrace * *options_.budget_seconds - elapsed_seconds;
    const double expected = SecondsToConfirm(*log_.Find(*config));
    trial.seconds_allowed = std::min(*seconds_left_, options_.Patience(expected));
    if (*seconds_left_ > 0.8 * expected) return trial;
  }
  over_ = true;
  return std::nullopt;
}

void Search::Tell(const Measurement& result) {
  if (!confirmation_) {
    log_.Tell(result);
    return;
  }
  if (result.status == Status::kTimeout && seconds_left_ && result.wall_seconds >= seconds_left_) {
    over_ = true;  // The budget ended it, which is no fault of the config.
    return;
  }
  confirmation_runs_.push_back(result);
  confirmation_->Tell(result);
}

void Search::LimitNodes(int64_t most) {
  const auto can_run = [&] {
    return std::ranges::count_if(confirmation_ ? confirmation_->finalists() : std::vector<Config>(),
                                 [&](const Config& config) { return log_.HasHostsFor(config); });
  };
  const auto before = can_run();
  log_.LimitNodes(most);
  if (can_run() == before) return;
  confirmation_.reset();
  exploring_ = true;
}

// The ranking without those that have since failed, and with the winner of a tie in front.
std::vector<Measurement> Search::Candidates() const {
  std::vector<Measurement> ranking = log_.Ranking();
  for (const Measurement& run : confirmation_runs_) {
    if (log_.MayWin(run)) continue;
    std::erase_if(ranking, [&](const Measurement& probe) { return probe.config == run.config; });
  }
  if (options_.confirm && !ranking.empty()) {
    const auto best = ranking.begin() + static_cast<std::ptrdiff_t>(BestOf(ranking));
    std::rotate(ranking.begin(), best, best + 1);
  }
  return ranking;
}

void Search::PlanConfirmation(double elapsed_seconds) {
  const std::vector<Measurement> candidates = Candidates();
  if (candidates.empty()) return;
  const Measurement* baseline = log_.BaselineResult();
  const bool has_baseline = baseline != nullptr && baseline->ok();
  const double budget = options_.budget();
  const auto rounds_for = [&](const std::vector<Config>& configs) {
    const double seconds = log_.RoundSeconds(configs);
    return seconds > 0 ? (budget - elapsed_seconds) / seconds : kMostRounds;
  };

  const auto is_close = [&](const Measurement& candidate) {
    return candidate.samples_per_second * kWithinNoise > candidates.front().samples_per_second;
  };

  std::vector<Config> contestants;
  if (has_baseline) contestants.push_back(baseline->config);
  const size_t most = contestants.size() + kMostFinalists;
  const auto invite = [&](const Config& config, size_t rounds_needed) {
    if (std::ranges::count(contestants, config) > 0 || contestants.size() >= most) return;
    contestants.push_back(config);
    if (rounds_for(contestants) <
        static_cast<double>(std::max(rounds_needed, options_.rounds.value_or(0)))) {
      contestants.pop_back();
    }
  };
  // A leader that is too slow to time again gives way to one that may be as fast.
  const auto leader = std::ranges::find_if(candidates, [&](const Measurement& candidate) {
    return is_close(candidate) && kLeastRounds * log_.RoundSeconds({candidate.config}) <=
                                      kGrace * budget - elapsed_seconds;
  });
  if (leader == candidates.end()) return;
  if (leader->config != (has_baseline ? baseline->config : Config())) {
    contestants.push_back(leader->config);
  }
  if (options_.min_efficiency) {
    const Config& leanest = LeanestResult(candidates, options_.charge)->config;
    if (std::ranges::count(contestants, leanest) == 0) contestants.push_back(leanest);
  }
  if (has_baseline && ChangesLearning(leader->config, baseline->config)) {
    if (const auto same = BestUnchanged(candidates, baseline->config)) {
      invite(same->config, kLeastRounds + 1);
    }
  }
  for (const Measurement& candidate : candidates) {
    if (is_close(candidate)) {
      // Each further finalist widens the interval, and takes rounds from the others.
      invite(candidate.config, kLeastRounds + contestants.size() - 1);
    }
  }

  const double rounds = rounds_for(contestants);
  const auto limit = static_cast<double>(contestants.size() > 1 ? kMostRounds : kLeastRounds);
  const auto affordable = static_cast<size_t>(std::clamp<double>(rounds, kLeastRounds, limit));
  confirmation_.emplace(contestants, options_.rounds.value_or(affordable));
}

void Search::Judge(const Confirmation& confirmation, Recommendation& result) const {
  const std::vector<Config>& contestants = confirmation.finalists();
  const std::vector<Config> allowed = ConfigsOf(Candidates());
  const auto position = [&](const Measurement& of) -> size_t {
    return std::ranges::find(contestants, of.config) - contestants.begin();
  };
  std::vector<Measurement> finalists;
  for (size_t i = 0; i < contestants.size(); ++i) {
    const Measurement pooled = confirmation.Result(i);
    if (result.baseline && result.baseline->config == pooled.config) result.baseline = pooled;
    if (pooled.ok() && std::ranges::count(allowed, pooled.config) > 0) finalists.push_back(pooled);
  }
  std::erase_if(finalists, [&, all = finalists](const Measurement& finalist) {
    return !log_.ScalesWell(finalist, all);
  });
  if (finalists.empty()) return;
  result.confirmed = true;
  result.rounds = confirmation.rounds_done();
  result.best = finalists[BestOf(finalists)];
  if (!result.baseline || !result.baseline->ok()) return;

  const Measurement baseline = *result.baseline;
  result.best_unchanged = BestUnchanged(finalists, baseline.config);
  result.best_unchanged_confirmed = true;
  std::vector<Measurement> rivals = finalists;
  const bool baseline_may_win = std::erase_if(rivals, [&](const Measurement& finalist) {
                                  return finalist.config == baseline.config;
                                }) > 0;
  if (rivals.empty()) return;
  const Measurement& rival = rivals[BestOf(rivals)];
  const Speedup speedup = confirmation.Compare(position(rival), position(baseline));
  const bool given = options_.baseline && options_.baseline->given;
  const bool worth_changing = speedup.proven() && speedup.ratio > 1 + kTie;
  if (result.best->config == baseline.config || (given && baseline_may_win && !worth_changing)) {
    result.best = baseline;
    result.challenger = Challenger{rival, speedup};
  } else {
    result.speedup = confirmation.Compare(position(*result.best), position(baseline));
  }
}

Recommendation Search::Recommend() const {
  Recommendation result{
      .probes = log_.probes(),
      .confirmation_runs = confirmation_runs_,
      .stopped = over_ ? stopped().value_or(Stopped::kInterrupted) : Stopped::kInterrupted,
      .leave_one_out_error = LeaveOneOutError(log_.encoding(), log_.probes())};
  if (const Measurement* baseline = log_.BaselineResult()) result.baseline = *baseline;
  const std::vector<Measurement> candidates = Candidates();
  if (candidates.empty()) return result;
  result.best = *log_.Find(candidates.front().config);
  if (over_ && confirmation_ && confirmation_->rounds_done() >= kLeastRounds) {
    Judge(*confirmation_, result);
  }
  const Measurement best = result.best.value_or(candidates.front());
  result.round_seconds =
      log_.RoundSeconds({result.challenger ? result.challenger->result.config : best.config});
  if (!result.baseline || !result.baseline->ok() || result.baseline->config == best.config) {
    result.best_unchanged.reset();
    return result;
  }

  const Measurement& baseline = *result.baseline;
  if (!options_.confirm) {
    result.speedup = Speedup{best.samples_per_second / baseline.samples_per_second};
  }
  std::vector<Measurement> all_runs = result.probes;
  all_runs.insert(all_runs.end(), confirmation_runs_.begin(), confirmation_runs_.end());
  result.effects = ExplainGain(baseline.config, best.config,
                               Surrogates(log_.encoding(), all_runs, std::nullopt, false));
  const auto same = BestUnchanged(candidates, baseline.config);
  if (!ChangesLearning(best.config, baseline.config)) {
    result.best_unchanged.reset();
  } else if (same && !(result.confirmed && confirmation_ &&
                       std::ranges::count(confirmation_->finalists(), same->config) > 0)) {
    result.best_unchanged = *log_.Find(same->config);
    result.best_unchanged_confirmed = false;
  }
  return result;
}

}  // namespace autotune
