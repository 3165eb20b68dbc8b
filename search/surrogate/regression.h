#pragma once

#include <Eigen/Cholesky>
#include <Eigen/Core>

#include <array>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "search/domain/quantity.h"
#include "search/surrogate/features.h"
#include "search/surrogate/formulas.h"
#include "search/surrogate/residual_process.h"

namespace autotune {

struct Observation {
  Point point;
  std::array<std::optional<double>, kQuantities> logs;
};

// The belief about one quantity's logarithm at some points.
struct Posterior {
  Eigen::VectorXd mean;
  Eigen::VectorXd variance;  // Without the noise of a measurement.
  // For covariances: what the data explain, and what the formula's coefficients leave open.
  Eigen::MatrixXd explained;
  Eigen::MatrixXd open;
};

// A formula fitted with Ceres, plus a Gaussian process for what it misses in each quantity.
class Regression {
 public:
  // The first of `quantities` sets the formula's unit. There may be no observations.
  Regression(Formula formula, const std::vector<Axis>& axes, const Scales& scales,
             const std::vector<Quantity>& quantities, const std::vector<Observation>& observations);

  std::map<Quantity, Posterior> At(std::span<const Point> points) const;

  const ResidualProcess& process(Quantity quantity) const { return channels_.at(quantity).process; }

 private:
  using Parameters = Eigen::Matrix<double, kParameters, 1>;

  struct Channel {
    ResidualProcess process;
    std::vector<size_t> rows;  // Among points_.
    Eigen::VectorXd logs;
    // At the fitted parameters, whitened by the process.
    Eigen::VectorXd residuals;
    Eigen::MatrixXd jacobian;
  };

  struct Linearised {
    Eigen::VectorXd residuals;
    Eigen::MatrixXd jacobian;
  };

  Linearised Linearise(Quantity quantity, const std::vector<Logs>& predicted) const;
  void Solve(bool correlated);

  Formula formula_;
  std::vector<Point> points_;
  std::map<Quantity, Channel> channels_;
  double log_unit_ = 0;
  Parameters parameters_ = Parameters::Zero();
  Eigen::LLT<Eigen::MatrixXd> information_;  // Of the parameters.
};

}  // namespace autotune
