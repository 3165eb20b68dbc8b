#pragma once

#include <span>
#include <vector>

namespace autotune {

struct Interval {
  double low = 0;
  double high = 0;
};

double Mean(std::span<const double> values);
double Median(std::vector<double> values);
// Of the mean of at least two independent values.
double StandardError(std::span<const double> values);

double NormalDensity(double z);
double NormalCdf(double z);

// The t for which Student's distribution holds `coverage` between -t and t.
double StudentQuantile(double coverage, int degrees_of_freedom);

// Student's interval for the mean of at least two independent values.
Interval MeanInterval(std::span<const double> values, double coverage);

}  // namespace autotune
