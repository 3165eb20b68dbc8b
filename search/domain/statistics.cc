#include "search/domain/statistics.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <unsupported/Eigen/SpecialFunctions>

namespace autotune {

double Mean(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

double StandardError(std::span<const double> values) {
  const double mean = Mean(values);
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  const auto count = static_cast<double>(values.size());
  return std::sqrt(squares / (count - 1) / count);
}

double NormalDensity(double z) { return std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi); }

double NormalCdf(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }

double StudentQuantile(double coverage, int degrees_of_freedom) {
  // The two tails beyond t hold I(x; n/2, 1/2) with x = n / (n + t^2), which rises with x.
  const double n = degrees_of_freedom;
  double low = 0;
  double high = 1;
  for (int i = 0; i < 50; ++i) {
    const double x = (low + high) / 2;
    (Eigen::numext::betainc(n / 2, 0.5, x) < 1 - coverage ? low : high) = x;
  }
  return std::sqrt(n / high - n);
}

Interval MeanInterval(std::span<const double> values, double coverage) {
  const double mean = Mean(values);
  const double half =
      StudentQuantile(coverage, static_cast<int>(values.size()) - 1) * StandardError(values);
  return {mean - half, mean + half};
}

}  // namespace autotune
