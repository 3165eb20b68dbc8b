#include "search/policy/looks.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "search/domain/statistics.h"

namespace autotune {
namespace {

constexpr size_t kSeries = 20'000;
constexpr double kShareBeforeLastLook = 0.8;

}  // namespace

Looks::Looks(double risk) : risk_(risk), held_(kSeries), random_(0) {}

// The early looks get most, since a clear winner shows in them.
double Looks::RiskSpentBy(size_t rounds) const {
  return kShareBeforeLastLook * risk_ *
         (1 - std::sqrt(static_cast<double>(kLeastRounds - 1) / static_cast<double>(rounds)));
}

void Looks::AdvanceTo(size_t rounds) {
  std::normal_distribution<double> normal;
  while (rounds_ < rounds) {
    for (Series& series : held_) {
      const double value = normal(random_);
      series.sum += value;
      series.squares += value * value;
    }
    if (++rounds_ >= kLeastRounds) Look();
  }
}

void Looks::Look() {
  const auto count = static_cast<double>(rounds_);
  for (Series& series : held_) {
    const double variance = (series.squares - series.sum * series.sum / count) / (count - 1);
    series.statistic = std::abs(series.sum) / std::sqrt(variance * count);
  }
  last_width_ = WidthFor(risk_);
  width_ = WidthFor(RiskSpentBy(rounds_));
  std::erase_if(held_, [&](const Series& series) { return series.statistic > width_; });
}

// It lies between that of a single look, and that of looks which never fail together.
double Looks::WidthFor(double risk_so_far) {
  const auto student = [&](double risk) {
    return StudentQuantile(1 - risk, static_cast<int>(rounds_) - 1);
  };
  const auto failed = static_cast<double>(kSeries - held_.size());
  const auto cut =
      held_.begin() + static_cast<ptrdiff_t>(std::max(0.0, risk_so_far * kSeries - failed));
  std::ranges::nth_element(held_, cut, std::greater(), &Series::statistic);
  return std::clamp(cut->statistic, student(risk_so_far),
                    student(risk_so_far - RiskSpentBy(rounds_ - 1)));
}

}  // namespace autotune
