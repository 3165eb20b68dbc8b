#include "search/surrogate/residual_process.h"

#include <cmath>
#include <utility>

namespace autotune {
namespace {

using Eigen::ArrayXd;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr double kLeastVariance = 1e-6;
constexpr int kTailDegrees = 4;  // Of Student's distribution.

// The prior of the log amplitudes. A formula that misses in one way tends to miss in others.
constexpr double kSharedDeviation = 0.6;
constexpr double kOwnDeviation = 0.6;

}  // namespace

ResidualProcess::ResidualProcess(const std::vector<Axis>& axes, Quantity quantity,
                                 std::vector<Point> points, double typical_noise)
    : points_(std::move(points)),
      kernel_(axes, quantity),
      terms_(kernel_.Terms(points_)),
      prior_(terms_.size() + 1),
      noise_weights_(ArrayXd::Ones(std::ssize(points_))) {
  prior_ << kernel_.amplitudes().array().log(), std::log(typical_noise);
  logs_ = prior_;
  factor_.compute(Covariance());
}

double ResidualProcess::SquaredScale() const {
  return std::exp(2 * logs_[logs_.size() - 1]) + kLeastVariance;
}

double ResidualProcess::NoiseVariance() const {
  // That of the normal distribution which has the same 80% interval as the heavy-tailed noise.
  static const double kWidening = StudentQuantile(0.8, kTailDegrees) / 1.2816;
  return kWidening * kWidening * SquaredScale();
}

MatrixXd ResidualProcess::Covariance() const {
  MatrixXd covariance = (SquaredScale() * noise_weights_).matrix().asDiagonal();
  for (Index j = 0; j < std::ssize(terms_); ++j) covariance += std::exp(2 * logs_[j]) * terms_[j];
  return covariance;
}

void ResidualProcess::Learn(const VectorXd& residuals, const MatrixXd& jacobian) {
  constexpr int kSteps = 5;
  const Index rows = residuals.size();
  const Index count = logs_.size();
  if (rows == 0) return;
  const MatrixXd identity = MatrixXd::Identity(count, count);
  const MatrixXd precision = (std::pow(kOwnDeviation, 2) * identity +
                              MatrixXd::Constant(count, count, std::pow(kSharedDeviation, 2)))
                                 .llt()
                                 .solve(identity);
  const MatrixXd of_formula = jacobian * jacobian.transpose();

  for (int step = 0; step < kSteps; ++step) {
    const MatrixXd inverse =
        (Covariance() + of_formula).llt().solve(MatrixXd::Identity(rows, rows));
    const VectorXd weights = inverse * residuals;
    const ArrayXd noise = SquaredScale() * noise_weights_;

    // For each term: how much of the residuals it explains, and how much it would by chance.
    VectorXd explained(count);
    VectorXd expected(count);
    for (Index j = 0; j + 1 < count; ++j) {
      explained[j] = std::exp(2 * logs_[j]) * weights.dot(terms_[j] * weights);
      expected[j] = std::exp(2 * logs_[j]) * inverse.cwiseProduct(terms_[j]).sum();
    }
    explained[count - 1] = (noise * weights.array().square()).sum();
    expected[count - 1] = (noise * inverse.diagonal().array()).sum();

    const ArrayXd squared_noise =
        (noise * weights.array()).square() + noise - noise.square() * inverse.diagonal().array();
    noise_weights_ = (kTailDegrees + squared_noise / SquaredScale()) / (kTailDegrees + 1);

    // A Newton step, with a curvature that errs on the high side and so never overshoots far.
    const MatrixXd curvature = precision + MatrixXd((explained + expected).asDiagonal());
    logs_ += curvature.llt().solve(explained - expected - precision * (logs_ - prior_));
  }
  kernel_.amplitudes() = logs_.head(count - 1).array().exp();
  factor_.compute(Covariance());
}

}  // namespace autotune
