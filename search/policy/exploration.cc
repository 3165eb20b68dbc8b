#include "search/policy/exploration.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "search/domain/knobs.h"

namespace autotune {
namespace {

// The search has converged when no config is this likely to beat the best by more than a tie.
constexpr double kUnlikely = 0.02;
// Confirmation gets at least this share of the budget. If its least rounds would take more than the
// second, the budget is better spent on searching, and the result is left unconfirmed.
constexpr double kLeastConfirmingShare = 0.35;
constexpr double kMostConfirmingShare = 0.8;
constexpr size_t kWorthConfirming = 3;  // Probes.

// Configs whose memory differs by less than this, in its logarithm, fit or fail together.
constexpr double kSameMemory = 0.03;

// With fewer, the priors would be calling the search over, not the probes.
size_t LeastProbes(const Encoding& encoding) {
  return 3 + std::ranges::count(encoding.axes(), true, &Axis::varies);
}

}  // namespace

Exploration::Exploration(const Space& space, const SearchOptions& options, const ProbeLog& log)
    : space_(space), options_(options), log_(log) {
  for (size_t index = 0; options.objective.min_efficiency && index < space.size(); ++index) {
    least_charged_ = std::min(least_charged_, options_.objective.Charged(space.At(index)));
  }
}

double Exploration::ReservedSeconds() const {
  const std::vector<Rated>& ranking = log_.Ranking();
  if (options_.has_exact_figures || !options_.budget_seconds || ranking.empty()) return 0;
  const double budget = *options_.budget_seconds;
  const Config& leader = ranking.front().measured.config;
  const double rounds = log_.RoundsToPayFor(ranking.front().measured);
  if (std::min<double>(rounds, kLeastRounds) * log_.RoundSeconds({leader}, SecondsToRepeat) >
      kMostConfirmingShare * budget)
    return 0;
  return std::max(rounds * log_.RoundSeconds({leader}), kLeastConfirmingShare * budget);
}

std::optional<Config> Exploration::NextBaselineCandidate() const {
  if (!options_.baseline) return std::nullopt;
  const std::vector<Config>& candidates = options_.baseline->candidates;
  if (!log_.HasHostsFor(candidates.back())) return std::nullopt;
  // What is left to try lies above the largest candidate that fit, and below the smallest that did
  // not.
  size_t first_untried = 0;
  size_t first_too_large = candidates.size();
  for (size_t i = 0; i < first_too_large; ++i) {
    const Measurement* result = log_.Find(candidates[i]);
    if (result == nullptr) continue;
    if (options_.objective.Fits(*result)) {
      first_untried = i + 1;
    } else {
      first_too_large = i;
    }
  }
  if (first_untried >= first_too_large) return std::nullopt;

  // At a fixed global batch a lower candidate is no cheaper.
  const bool same_cost = GlobalBatch(candidates.front()) == GlobalBatch(candidates.back());
  const bool few_probes = options_.max_probes && *options_.max_probes <= 3;
  if (first_too_large == candidates.size() && (same_cost || few_probes)) return candidates.back();
  if (first_untried == 0) return candidates.front();
  for (size_t i = first_too_large; i-- > first_untried;) {
    const Expectation expected = log_.surrogates().Of(candidates[i]);
    // One candidate cannot tell a fixed cost from a cost per sample, so assume the worse.
    const Measurement& below = *log_.Find(candidates[first_untried - 1]);
    const double in_proportion = log_.surrogates().costs().SecondsToConfirm(
        static_cast<double>(GlobalBatch(candidates[i])) / below.samples_per_second);
    const double seconds =
        first_untried == 1 ? in_proportion
                           : std::min(in_proportion, expected.most_seconds + expected.step_seconds);
    const bool affordable = same_cost || seconds <= log_.PlannedBaselineSeconds();
    if (affordable && expected.chance_ok > 0.3) return candidates[i];
  }
  return std::nullopt;
}

// While nothing fits, only a leaner config is worth a probe, unless a user's knob may be the cure.
std::optional<double> Exploration::LogMemoryCeiling() const {
  const auto is_unknown = [](const Axis& axis) { return axis.varies && !axis.has_formula; };
  if (std::ranges::any_of(log_.encoding().axes(), is_unknown)) return std::nullopt;
  std::optional<double> ceiling;
  for (const Measurement& probe : log_.probes()) {
    if (!options_.objective.IsTooLarge(probe)) continue;
    const double below = log_.surrogates().Of(probe.config).log_memory - kSameMemory;
    ceiling = std::min(ceiling.value_or(below), below);
  }
  return ceiling;
}

std::optional<Config> Exploration::NextPromising(double elapsed_seconds) {
  const std::vector<Rated>& ranking = log_.Ranking();
  const double left = options_.budget() - elapsed_seconds;
  const double reserved = ReservedSeconds();
  const double baseline_seconds = log_.RoundSeconds({});
  const double hurried_baseline_seconds = log_.RoundSeconds({}, SecondsToRepeat);
  PlanRequest request{
      .seed = options_.seed * 1'000'003 + log_.probes().size(),
      .is_open = [&](const Config& config) { return log_.IsOpen(config); },
      .needs_no_start = [&](const Config& config) { return log_.NeedsNoStart(config); }};
  request.is_affordable = [&](const Expectation& expected) {
    if (reserved == 0) return expected.cost_seconds < left;
    if (!expected.needs_start) return expected.most_seconds + reserved < left;
    // A config must leave time to be confirmed if it wins, which puts a limit on its step.
    const double winning_step =
        expected.step_seconds * std::exp(expected.log_rate - *request.log_rate_to_beat);
    const CostModel& costs = log_.surrogates().costs();
    const double round =
        baseline_seconds + costs.SecondsToConfirm(std::min(expected.step_seconds, winning_step));
    // If its steps are far longer than expected, there must still be time for hurried rounds.
    // The first probes cannot tell a fixed cost from a cost per sample, so they assume the worse.
    const double hurried = costs.Seconds(log_.probes().size() < kWorthConfirming
                                             ? winning_step
                                             : std::min(expected.most_step_seconds, winning_step));
    return expected.cost_seconds + std::max(reserved, kLeastRounds * round) < left &&
           std::max(expected.most_seconds, hurried) +
                   kLeastRounds * (hurried_baseline_seconds + hurried) <
               left;
  };
  if (ranking.empty()) {
    request.log_memory_ceiling = LogMemoryCeiling();
  } else {
    request.log_rate_to_beat = std::log(ranking.front().rate);
    request.tail_widening = StudentQuantile(1 - 2 * kUnlikely, static_cast<int>(ranking.size())) /
                            StudentQuantile(1 - 2 * kUnlikely, 1000);
    for (size_t i = 0; i < std::min<size_t>(2, ranking.size()); ++i) {
      request.leaders.push_back(ranking[i].measured.config);
    }
    if (options_.objective.min_efficiency) {
      request.least_rate = [&,
                            leanest = options_.objective.Leanest(ranking)](const Config& config) {
        return *options_.objective.min_efficiency * options_.objective.IdealRate(config, leanest);
      };
    }
    // Time is no object where the probes will run out first.
    const double typical = log_.surrogates().costs().Seconds(ranking.front().measured.step_seconds);
    request.weigh_cost =
        !options_.max_probes ||
        2 * typical * static_cast<double>(*options_.max_probes - log_.probes().size()) >
            left - reserved;
  }

  Plan plan = ChooseProbe(space_, log_.surrogates(), request);
  // A search that has seen next to nothing and no gain has nothing worth confirming, so it goes on
  // even where no config would leave the time.
  if (!plan.config && reserved > 0 && log_.probes().size() < kWorthConfirming &&
      (!options_.baseline || log_.IsBaselineCandidate(ranking.front().measured.config))) {
    request.is_affordable = [&](const Expectation& expected) {
      return expected.cost_seconds < left;
    };
    plan = ChooseProbe(space_, log_.surrogates(), request);
  }
  if (!plan.any_open) {
    stopped_ = Stopped::kExhausted;
  } else if (!ranking.empty() && plan.chance_of_gain < kUnlikely &&
             log_.probes().size() >= LeastProbes(log_.encoding())) {
    stopped_ = Stopped::kConverged;
  } else if (!plan.config) {
    stopped_ = Stopped::kBudget;
  }
  if (stopped_) return std::nullopt;
  if (!request.weigh_cost || !plan.expected.needs_start) return plan.config;
  const std::optional<Config> live = LiveBeforeStart(plan.chance_of_gain, elapsed_seconds);
  return live ? live : plan.config;
}

// A start costs as much as several live probes. So these come first where they change a knob for
// the first time, and where no gain is likely and the search only lacks its least probes.
std::optional<Config> Exploration::LiveBeforeStart(double chance_of_gain,
                                                   double elapsed_seconds) const {
  const std::vector<Measurement>& probes = log_.probes();
  if (!options_.liveness.takes_turns || probes.empty()) return std::nullopt;
  Config unchanged = probes.front().config;
  for (const Measurement& probe : probes) {
    for (const auto& [knob, value] : Difference(probe.config, unchanged)) unchanged.erase(knob);
  }
  const Subset is_wanted = [&](const Config& config) {
    const auto has_effect = [&](const auto& change) { return HasEffect(change.first, config); };
    return log_.NeedsNoStart(config) && log_.Find(config) == nullptr &&
           (chance_of_gain < kUnlikely ||
            std::ranges::any_of(Difference(unchanged, config), has_effect));
  };
  return BestUntried(is_wanted, elapsed_seconds);
}

// The config of the subset that is expected to be fastest, unless that one has been probed.
std::optional<Config> Exploration::BestUntried(const Subset& subset, double elapsed_seconds) const {
  Space part;
  for (size_t index = 0; index < space_.size(); ++index) {
    const Config config = space_.At(index);
    if (subset(config)) part.Add(config);
  }
  const double confirming =
      !log_.Ranking().empty() && log_.probes().size() >= kWorthConfirming
          ? kLeastRounds * log_.RoundSeconds({log_.Ranking().front().measured.config})
          : 0;
  const double left = options_.budget() - elapsed_seconds - confirming;
  const auto is_open = [&](const Config& config) {
    const Measurement* probe = log_.Find(config);
    return probe != nullptr ? log_.MayWin(*probe) : log_.IsOpen(config);
  };
  const Plan plan = ChooseProbe(
      part, log_.surrogates(),
      {.is_open = is_open,
       .is_affordable = [&](const Expectation& expected) { return expected.most_seconds < left; }});
  return plan.config && log_.Find(*plan.config) == nullptr ? plan.config : std::nullopt;
}

// One probe goes to the config that is most like the other hardware's winner. Its figure there says
// nothing here, and neither do the knobs that share out a machine.
std::optional<Config> Exploration::NextLikeBestElsewhere(double elapsed_seconds) {
  if (!options_.best_elsewhere || std::exchange(has_looked_elsewhere_, true)) return std::nullopt;
  Config winner = *options_.best_elsewhere;
  for (const KnobName knob : {knob::kNodes, knob::kReplicas, knob::kThreads, knob::kAccumulation})
    winner.erase(knob);
  const auto distance = [&](const Config& config) { return Difference(winner, config).size(); };
  size_t least = winner.size();
  for (size_t index = 0; index < space_.size() && least > 0; ++index)
    least = std::min(least, distance(space_.At(index)));
  const Subset is_nearest = [&](const Config& config) { return distance(config) <= least; };
  if (std::ranges::any_of(log_.probes(), is_nearest, &Measurement::config)) return std::nullopt;
  return BestUntried(is_nearest, elapsed_seconds);
}

std::set<Value> Exploration::NodeCounts() const {
  const Dimension* counts = space_.FindDimension(knob::kNodes);
  if (counts == nullptr) return {};
  return {counts->levels.begin(), counts->levels.end()};
}

// Whether more devices pay is judged against the fewest, which a search for speed may never visit.
// So one probe goes to the fewest nodes, unless the user has rationed the probes. Under
// min_efficiency, up to a third of them go to the fewest devices.
std::optional<Config> Exploration::NextScalingReference(double elapsed_seconds) const {
  if (const std::set<Value> counts = NodeCounts(); !options_.max_probes && counts.size() > 1) {
    const Subset on_fewest = [&](const Config& config) {
      return config.at(knob::kNodes) == *counts.begin();
    };
    if (std::ranges::none_of(log_.probes(), on_fewest, &Measurement::config))
      return BestUntried(on_fewest, elapsed_seconds);
  }
  if (!options_.objective.min_efficiency) return std::nullopt;
  const Subset is_lean = [&](const Config& config) {
    return options_.objective.Charged(config) == least_charged_;
  };
  const auto lean =
      static_cast<size_t>(std::ranges::count_if(log_.probes(), is_lean, &Measurement::config));
  return 3 * lean <= log_.probes().size() ? BestUntried(is_lean, elapsed_seconds) : std::nullopt;
}

// What the result is to be shown beside gets a probe each: the best on each other count of nodes,
// and the best that learns what the baseline does if the leader does not.
void Exploration::PlanComparisons() {
  if (log_.Ranking().empty()) return;
  const Config& leader = log_.Ranking().front().measured.config;
  const Measurement* baseline = log_.BaselineResult();
  if (baseline != nullptr && baseline->ok() && ChangesLearning(leader, baseline->config)) {
    comparisons_.emplace_back([today = baseline->config](const Config& config) {
      return !ChangesLearning(config, today);
    });
  }
  for (const Value& count : NodeCounts()) {
    if (count == leader.at(knob::kNodes)) continue;
    comparisons_.emplace_back(
        [count](const Config& config) { return config.at(knob::kNodes) == count; });
  }
}

// A config may be slow for its first seconds. Where the budget has room for every config, what is
// left over goes into a longer look at each.
double Exploration::SecondsToSee(const Config& config, double elapsed_seconds) const {
  constexpr double kShareOfWatch = 0.25;
  if (options_.watch_seconds == 0 || log_.Ranking().empty()) return 0;
  const size_t most = std::min(space_.size() + 1, options_.max_probes.value_or(SIZE_MAX));
  const auto to_come = static_cast<double>(most - std::min(most - 1, log_.probes().size()));
  const double each = (options_.budget() - elapsed_seconds - ReservedSeconds()) / to_come;
  return std::clamp(each - log_.surrogates().Of(config).cost_seconds, 0.0,
                    kShareOfWatch * options_.watch_seconds);
}

// The first run of all reads its libraries and data from the disk, and the others from the cache.
// If it looks slow, and either its start was slow or no confirmation will follow, it runs again.
bool Exploration::MayBaselineBeCold() const {
  constexpr double kClearly = 1.5;
  const Measurement* baseline = log_.BaselineResult();
  if (options_.watch_seconds == 0 || has_retimed_baseline_ || baseline == nullptr ||
      !baseline->ok() || log_.probes().size() != 2) {
    return false;
  }
  const Measurement& second = log_.probes().back();
  return WorkRate(second) > kClearly * WorkRate(*baseline) &&
         (ReservedSeconds() == 0 ||
          baseline->startup_seconds > kClearly * second.startup_seconds.value_or(0) + 1);
}

Trial Exploration::MakeTrial(const Config& config, double elapsed_seconds) const {
  Trial trial{.config = config, .purpose = Purpose::kExplore};
  // A config is timed again in order to see what another start gives.
  if (options_.liveness.takes_turns)
    trial.process = log_.Find(config) == nullptr ? Process::kAny : Process::kNew;
  const std::vector<Rated>& ranking = log_.Ranking();
  if (!ranking.empty() && !log_.IsBaselineCandidate(config))
    trial.rate_to_beat = ranking.front().rate;
  if (!options_.budget_seconds) return trial;
  trial.seconds_allowed = *options_.budget_seconds - elapsed_seconds;
  if (ranking.empty()) return trial;
  // One that hangs or crawls may take neither the confirmation's time nor most of the search's.
  trial.seconds_to_see = SecondsToSee(config, elapsed_seconds);
  const double expected = log_.surrogates().Of(config).cost_seconds + trial.seconds_to_see;
  const Measurement& leader = ranking.front().measured;
  const double spare =
      trial.seconds_allowed - (ReservedSeconds() > 0
                                   ? std::min<double>(log_.RoundsToPayFor(leader), kLeastRounds) *
                                         log_.RoundSeconds({leader.config})
                                   : 0);
  trial.seconds_to_spare = spare;
  trial.seconds_allowed = std::min(
      {trial.seconds_allowed, std::max(spare, 1.5 * expected), options_.Patience(expected)});
  if (log_.IsBaselineCandidate(config) &&
      GlobalBatch(config) > GlobalBatch(options_.baseline->candidates.front())) {
    trial.seconds_allowed = std::min(trial.seconds_allowed, log_.LongestBaselineSeconds());
  }
  return trial;
}

std::optional<Trial> Exploration::Next(double elapsed_seconds) {
  const Measurement* baseline = log_.BaselineResult();
  const bool out_of_probes = options_.max_probes && log_.probes().size() >= *options_.max_probes;
  // Whatever makes the baseline crash is likely to spoil every probe.
  if (baseline != nullptr && baseline->status == Status::kFailed &&
      log_.HasHostsFor(baseline->config)) {
    stopped_ = stopped_.value_or(Stopped::kExhausted);
  }
  if (out_of_probes) {
    stopped_ = stopped_.value_or(log_.CoversSpace() ? Stopped::kExhausted : Stopped::kMaxProbes);
    return std::nullopt;
  }
  if (!log_.probes().empty() && elapsed_seconds >= options_.budget()) {
    stopped_ = stopped_.value_or(Stopped::kBudget);
    return std::nullopt;
  }
  if (!stopped_ && MayBaselineBeCold()) {
    has_retimed_baseline_ = true;
    return MakeTrial(baseline->config, elapsed_seconds);
  }
  std::optional<Config> config;
  if (!stopped_) {
    config = NextBaselineCandidate();
    if (!config) config = NextLikeBestElsewhere(elapsed_seconds);
    if (!config) config = NextScalingReference(elapsed_seconds);
    if (!config) config = NextPromising(elapsed_seconds);
    if (!config) PlanComparisons();
  }
  for (; !config && !comparisons_.empty(); comparisons_.pop_front()) {
    config = BestUntried(comparisons_.front(), elapsed_seconds);
  }
  if (!config) return std::nullopt;
  return MakeTrial(*config, elapsed_seconds);
}

}  // namespace autotune
