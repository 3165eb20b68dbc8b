#pragma once

#include <cstddef>
#include <random>
#include <vector>

namespace autotune {

inline constexpr size_t kLeastRounds = 3;

// How wide a mean's interval must be if it is looked at after every round, from the least rounds
// on, and is to hold at all of those looks together. Each look spends a part of the risk, as Lan
// and DeMets proposed, and the last one spends what is left.
class Looks {
 public:
  explicit Looks(double risk);

  void AdvanceTo(size_t rounds);

  // The half-width at the latest look, in standard errors. A look counts as the last only for a
  // reason that has nothing to do with the values, such as the end of the budget.
  double Width(bool is_last) const { return is_last ? last_width_ : width_; }

 private:
  // Student's statistic is the same for any mean and spread, so standard normal series stand for
  // all. These are the ones whose intervals have held so far.
  struct Series {
    double sum = 0;
    double squares = 0;
    double statistic = 0;
  };

  void Look();
  double RiskSpentBy(size_t rounds) const;
  double WidthFor(double risk_so_far);

  double risk_;
  size_t rounds_ = 0;
  std::vector<Series> held_;
  std::mt19937_64 random_;
  double width_ = 0;
  double last_width_ = 0;
};

}  // namespace autotune
