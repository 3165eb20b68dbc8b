#pragma once

#include <Eigen/Core>

#include <functional>
#include <span>
#include <vector>

#include "search/domain/quantity.h"
#include "search/surrogate/features.h"

namespace autotune {

// The covariance of what a formula misses: a term for each knob by itself, one for smooth
// interactions of all knobs, and one for the quirks of a layout that hold at every batch size.
class Kernel {
 public:
  Kernel(const std::vector<Axis>& axes, Quantity quantity);

  // The terms' standard deviations. They start at their prior medians.
  Eigen::VectorXd& amplitudes() { return amplitudes_; }

  // Each term at an amplitude of one.
  std::vector<Eigen::MatrixXd> Terms(std::span<const Point> points) const;

  Eigen::MatrixXd Between(std::span<const Point> rows, std::span<const Point> columns) const;
  double Variance(const Point& point) const;

 private:
  using Visit = std::function<void(Eigen::Index term, const Eigen::MatrixXd& matrix)>;
  void VisitTerms(std::span<const Point> rows, std::span<const Point> columns,
                  const Visit& visit) const;

  std::vector<Axis> axes_;
  Quantity quantity_;
  Eigen::VectorXd amplitudes_;
};

}  // namespace autotune
