#include "search/policy/probe_log.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace autotune {
namespace {

// Whether `larger` differs only in having a batch at least as large.
bool HasLargerBatch(const Config& larger, const Config& smaller) {
  return Count(larger, knob::kBatchSize) >= Count(smaller, knob::kBatchSize) &&
         std::ranges::all_of(smaller, [&](const auto& knob) {
           return knob.first == knob::kBatchSize || knob.first == knob::kAccumulation ||
                  larger.at(knob.first) == knob.second;
         });
}

}  // namespace

ProbeLog::ProbeLog(const Space& space, const SearchOptions& options)
    : space_(space), options_(options), encoding_(space) {}

void ProbeLog::LimitNodes(int64_t most) {
  most_nodes_ = most;
  ranking_.reset();
}

void ProbeLog::Tell(const Measurement& result) {
  if (const auto [place, is_new] = position_.try_emplace(result.config, probes_.size()); is_new) {
    probes_.push_back(result);
    in_space_.push_back(space_.Find(result.config).has_value());
  } else if (result.ok()) {
    probes_[place->second] = result;
  }
  held_ = result.is_held ? std::optional(result.config) : std::nullopt;
  surrogates_.reset();
  ranking_.reset();
}

void ProbeLog::Recall(const Measurement& result) {
  // A baseline that crashed may have been mended since.
  const bool bears = IsBaselineCandidate(result.config) ? result.status != Status::kFailed
                                                        : space_.Find(result.config).has_value();
  const size_t room = options_.max_probes.value_or(probes_.size() + 1);
  if (bears && Find(result.config) == nullptr && probes_.size() < room) Tell(result);
}

const Surrogates& ProbeLog::surrogates() const {
  if (!surrogates_)
    surrogates_.emplace(encoding_, probes_, options_.objective.UsableBytes(),
                        options_.has_exact_figures);
  return *surrogates_;
}

const Measurement* ProbeLog::Find(const Config& config) const {
  const auto found = position_.find(config);
  return found == position_.end() ? nullptr : &probes_[found->second];
}

bool ProbeLog::MayWin(const Measurement& result) const {
  return options_.objective.MayWin(result) && HasHostsFor(result.config);
}

bool ProbeLog::IsOpen(const Config& config) const {
  return Find(config) == nullptr && HasHostsFor(config) &&
         std::ranges::none_of(probes_, [&](const Measurement& probe) {
           const bool too_slow =
               probe.status == Status::kTimeout && GlobalBatch(config) > GlobalBatch(probe.config);
           return (options_.objective.IsTooLarge(probe) || too_slow) &&
                  HasLargerBatch(config, probe.config);
         });
}

bool ProbeLog::IsBaselineCandidate(const Config& config) const {
  return options_.baseline && std::ranges::count(options_.baseline->candidates, config) > 0;
}

// It should leave time for the rounds of itself and a rival, and as much again for the search. But
// no batch is small enough to spare the start-up, so a larger one may always add a little to that.
double ProbeLog::PlannedBaselineSeconds() const {
  constexpr double kBeyondStartup = 1.3;
  const double planned = options_.budget() / (4 * kLeastRounds);
  const Measurement* least =
      options_.baseline ? Find(options_.baseline->candidates.front()) : nullptr;
  if (least == nullptr || !least->ok()) return planned;
  const double steps = static_cast<double>(least->steps_seen.value_or(2)) * least->step_seconds;
  return std::max(planned, kBeyondStartup * (SecondsToRepeat(*least) - steps));
}

const Measurement* ProbeLog::BaselineResult() const {
  if (!options_.baseline) return nullptr;
  const Measurement* chosen = nullptr;
  for (const Config& candidate : options_.baseline->candidates) {
    const Measurement* result = Find(candidate);
    if (result == nullptr) continue;
    const bool affordable =
        SecondsToConfirm(*result) <= LongestBaselineSeconds() ||
        (chosen != nullptr && GlobalBatch(chosen->config) == GlobalBatch(candidate));
    if (chosen == nullptr || !options_.objective.Fits(*chosen) ||
        (options_.objective.Fits(*result) && affordable))
      chosen = result;
  }
  return chosen;
}

const std::vector<Rated>& ProbeLog::Ranking() const {
  if (!ranking_) ranking_ = Rank();
  return *ranking_;
}

std::vector<Rated> ProbeLog::Rank() const {
  std::vector<Rated> ranking;
  std::vector<Config> configs;
  for (size_t i = 0; i < probes_.size(); ++i) {
    const bool allowed = in_space_[i] || (options_.baseline && options_.baseline->may_win);
    if (!allowed || !MayWin(probes_[i])) continue;
    ranking.push_back({probes_[i], WorkRate(probes_[i])});
    configs.push_back(probes_[i].config);
  }
  if (!options_.has_exact_figures && ranking.size() > 1) {
    const std::vector<Expectation> expectations = surrogates().Of(configs);
    for (size_t i = 0; i < ranking.size(); ++i) {
      // Halfway, since the surrogate may be as wrong to call a probe lucky as the probe was.
      ranking[i].rate = std::sqrt(ranking[i].rate * std::exp(expectations[i].log_rate));
    }
  }
  ranking = options_.objective.ScalingWell(std::move(ranking));
  std::ranges::stable_sort(ranking, std::greater(), &Rated::rate);
  return ranking;
}

double ProbeLog::RoundSeconds(const std::vector<Config>& finalists,
                              double (*cost)(const Measurement&)) const {
  if (options_.has_exact_figures) return 0;
  const Measurement* baseline = BaselineResult();
  double seconds = baseline != nullptr && baseline->ok() ? cost(*baseline) : 0;
  for (const Config& finalist : finalists) {
    if (Find(finalist) != baseline) seconds += cost(*Find(finalist));
  }
  return seconds;
}

// Turns in one process, and those of a clear winner, need one start of each finalist at most.
double ProbeLog::RoundsToPayFor(const Measurement& probe) const {
  constexpr double kStartsWithTurns = 1.5;
  constexpr double kClearLead = 1.7;
  const Measurement* baseline = BaselineResult();
  if (options_.rounds || baseline == nullptr || !baseline->is_held || !probe.is_held)
    return static_cast<double>(options_.rounds.value_or(kLeastRounds));
  const bool is_quick = options_.liveness.CanSwitch(baseline->config, probe.config) ||
                        WorkRate(probe) > kClearLead * WorkRate(*baseline);
  return is_quick ? kStartsWithTurns : kLeastRounds;
}

bool ProbeLog::NeedsNoStart(const Config& config) const {
  return held_ && options_.liveness.CanSwitch(*held_, config);
}

bool ProbeLog::CoversSpace() const {
  return static_cast<size_t>(std::ranges::count(in_space_, true)) == space_.size();
}

}  // namespace autotune
