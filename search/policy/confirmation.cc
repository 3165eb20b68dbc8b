#include "search/policy/confirmation.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include <fmt/format.h>

#include "search/domain/objective.h"

namespace autotune {
namespace {

constexpr double kRisk = 0.05;
constexpr size_t kMostRounds = 40;
// A few rounds say next to nothing of how processes differ. Of two that take turns, one is taken to
// be up to this much faster by luck, unless so many standard errors of the rounds are more.
constexpr double kLuckOfProcess = 1.25;
constexpr double kLeastErrors = 5;

}  // namespace

std::string ToString(const Speedup& speedup) {
  const Interval interval = speedup.interval.value_or(Interval{speedup.ratio, speedup.ratio});
  return fmt::format("{:.2f}x (95%: {:.2f} to {:.2f})", speedup.ratio, interval.low, interval.high);
}

bool IsKnown(const Speedup& lead, size_t rounds) {
  constexpr size_t kRoundsToShowSize = 5;
  constexpr double kNarrow = 1.2;
  const Interval interval = lead.interval.value_or(Interval());
  if (interval.high <= 1 + kTie || (rounds >= kAmpleRounds && lead.ratio <= 1 + kTie)) return true;
  // The first intervals are so wide that they may prove a gain and say next to nothing of its size.
  const bool shows_size = rounds >= kRoundsToShowSize || interval.low > std::sqrt(lead.ratio) ||
                          interval.high < kNarrow * lead.ratio;
  return interval.low > 1 + kTie && shows_size;
}

Confirmation::Confirmation(std::vector<Config> finalists, std::optional<size_t> rounds)
    : finalists_(std::move(finalists)),
      rounds_(rounds.value_or(kMostRounds)),
      risk_(kRisk / std::max(1.0, static_cast<double>(finalists_.size()) - 1)),  // Bonferroni
      runs_(finalists_.size()) {
  if (!rounds) looks_.emplace(risk_);
}

bool Confirmation::HasFailed(size_t finalist) const {
  return !runs_[finalist].empty() && !runs_[finalist].back().ok();
}

size_t Confirmation::rounds_done() const {
  size_t done = rounds_;
  for (size_t i = 0; i < runs_.size(); ++i) {
    if (!HasFailed(i)) done = std::min(done, runs_[i].size());
  }
  return done;
}

std::optional<double> Confirmation::SecondsOfLatestRound() const {
  const size_t done = rounds_done();
  double seconds = 0;
  for (size_t i = 0; i < runs_.size(); ++i) {
    if (HasFailed(i)) continue;
    if (done == 0 || runs_[i].size() > done) return std::nullopt;
    seconds += runs_[i].back().wall_seconds.value_or(0);
  }
  return seconds;
}

std::optional<Config> Confirmation::Next() const {
  const size_t round = rounds_done();
  for (size_t turn = 0; turn < runs_.size() && round < rounds_; ++turn) {
    // Every other round runs backwards, so that a drift of the host favours nobody.
    const size_t i = round % 2 == 0 ? turn : runs_.size() - 1 - turn;
    if (!HasFailed(i) && runs_[i].size() == round) return finalists_[i];
  }
  return std::nullopt;
}

std::vector<Config> Confirmation::RunsNeeded() const {
  std::vector<Config> needed;
  for (size_t i = 0; i < runs_.size(); ++i) {
    if (HasFailed(i) || runs_[i].size() >= kLeastRounds) continue;
    needed.insert(needed.end(), kLeastRounds - runs_[i].size(), finalists_[i]);
  }
  return needed;
}

void Confirmation::Tell(const Measurement& result) {
  runs_.at(std::ranges::find(finalists_, result.config) - finalists_.begin()).push_back(result);
  if (looks_) looks_->AdvanceTo(rounds_done());
}

void Confirmation::TellPassInOneProcess(const std::vector<Measurement>& round, double doubt) {
  for (const Measurement& run : round) Tell(run);
  common_doubt_ = std::max(common_doubt_, doubt);
}

void Confirmation::TellTurnsOfProcesses(const std::vector<Measurement>& round, double doubt) {
  for (const Measurement& run : round) Tell(run);
  doubts_of_turns_.push_back(doubt);
}

bool Confirmation::CanJudge() const {
  const size_t done = rounds_done();
  return done >= kLeastRounds || (done > 0 && done == doubts_of_turns_.size());
}

double Confirmation::HalfWidth(const std::vector<double>& log_ratios) const {
  const size_t rounds = log_ratios.size();
  const double error = rounds > 1 ? StandardError(log_ratios) : 0;
  double narrowest = INFINITY;
  if (rounds == doubts_of_turns_.size()) {
    const double luck = std::hypot(std::log(kLuckOfProcess), Mean(doubts_of_turns_));
    narrowest = std::max(luck / std::sqrt(rounds), kLeastErrors * error);
  }
  if (rounds < kLeastRounds) return narrowest;
  const double width = looks_ ? looks_->Width(/*is_last=*/rounds == rounds_)
                              : StudentQuantile(1 - risk_, static_cast<int>(rounds) - 1);
  return std::min(narrowest, std::hypot(width * error, common_doubt_));
}

Measurement Confirmation::Result(size_t finalist) const {
  if (HasFailed(finalist)) return runs_[finalist].back();
  const std::span<const Measurement> runs = std::span(runs_[finalist]).first(rounds_done());
  return runs.size() == 1 ? runs.front() : PoolTurns(runs);
}

Speedup Confirmation::Compare(size_t finalist, size_t reference) const {
  std::vector<double> log_ratios;
  log_ratios.reserve(rounds_done());
  for (size_t round = 0; round < rounds_done(); ++round) {
    log_ratios.push_back(
        std::log(WorkRate(runs_[finalist][round]) / WorkRate(runs_[reference][round])));
  }
  const double half_width = HalfWidth(log_ratios);
  const Interval logs{Mean(log_ratios) - half_width, Mean(log_ratios) + half_width};
  const double deviation = rounds_done() < kLeastRounds
                               ? half_width * std::sqrt(rounds_done()) / 2
                               : StandardError(log_ratios) * std::sqrt(rounds_done());
  // A rounded figure is off by the same in every round, which no spread between them shows.
  const auto rounding = [&](size_t of) {
    return std::min(0.9, runs_[of].back().observed.metric_rounding.value_or(0));
  };
  return {std::exp(Mean(log_ratios)),
          Interval{std::exp(logs.low) * (1 - rounding(reference)) / (1 + rounding(finalist)),
                   std::exp(logs.high) * (1 + rounding(reference)) / (1 - rounding(finalist))},
          deviation};
}

}  // namespace autotune
