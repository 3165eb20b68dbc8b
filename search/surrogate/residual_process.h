#pragma once

#include <Eigen/Cholesky>
#include <Eigen/Core>

#include <vector>

#include "search/domain/quantity.h"
#include "search/surrogate/features.h"
#include "search/surrogate/kernel.h"

namespace autotune {

// The Gaussian process of one quantity's residuals, with heavy-tailed noise.
class ResidualProcess {
 public:
  ResidualProcess(const std::vector<Axis>& axes, Quantity quantity, std::vector<Point> points,
                  double typical_noise);

  // Moves the amplitudes and the noise towards their most probable values, and gives outliers more
  // noise. The formula is integrated out as a linear one: `residuals` are those at all-zero
  // parameters, and `jacobian` has a row for each.
  void Learn(const Eigen::VectorXd& residuals, const Eigen::MatrixXd& jacobian);

  // Makes values at the points independent, each with a variance of one.
  Eigen::MatrixXd Whiten(const Eigen::MatrixXd& values) const {
    return factor_.matrixL().solve(values);
  }

  const std::vector<Point>& points() const { return points_; }
  const Kernel& kernel() const { return kernel_; }
  // Of a new measurement.
  double NoiseVariance() const;

 private:
  double SquaredScale() const;
  Eigen::MatrixXd Covariance() const;

  std::vector<Point> points_;
  Kernel kernel_;
  std::vector<Eigen::MatrixXd> terms_;
  Eigen::VectorXd prior_;         // Log amplitudes, the noise last.
  Eigen::VectorXd logs_;          // The same, as learnt.
  Eigen::ArrayXd noise_weights_;  // Above one for an outlier.
  Eigen::LLT<Eigen::MatrixXd> factor_;
};

}  // namespace autotune
