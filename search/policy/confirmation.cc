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

}  // namespace

std::string ToString(const Speedup& speedup) {
  const Interval interval = speedup.interval.value_or(Interval{speedup.ratio, speedup.ratio});
  return fmt::format("{:.2f}x (95%: {:.2f} to {:.2f})", speedup.ratio, interval.low, interval.high);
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

Measurement Confirmation::Result(size_t finalist) const {
  if (HasFailed(finalist)) return runs_[finalist].back();
  return Pool(std::span(runs_[finalist]).first(rounds_done()));
}

Speedup Confirmation::Compare(size_t finalist, size_t reference) const {
  std::vector<double> log_ratios;
  log_ratios.reserve(rounds_done());
  for (size_t round = 0; round < rounds_done(); ++round) {
    log_ratios.push_back(
        std::log(WorkRate(runs_[finalist][round]) / WorkRate(runs_[reference][round])));
  }
  const auto rounds = static_cast<int>(rounds_done());
  const double width = looks_ ? looks_->Width(/*is_last=*/rounds_done() == rounds_)
                              : StudentQuantile(1 - risk_, rounds - 1);
  const double error = StandardError(log_ratios);
  const Interval logs{Mean(log_ratios) - width * error, Mean(log_ratios) + width * error};
  // A rounded figure is off by the same in every round, which no spread between them shows.
  const auto rounding = [&](size_t of) {
    return std::min(0.9, runs_[of].back().observed.metric_rounding.value_or(0));
  };
  return {std::exp(Mean(log_ratios)),
          Interval{std::exp(logs.low) * (1 - rounding(reference)) / (1 + rounding(finalist)),
                   std::exp(logs.high) * (1 + rounding(reference)) / (1 - rounding(finalist))},
          error * std::sqrt(rounds)};
}

}  // namespace autotune
