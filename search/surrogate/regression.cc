#include "search/surrogate/regression.h"

#include <ceres/cost_function.h>
#include <ceres/loss_function.h>
#include <ceres/problem.h>
#include <ceres/solver.h>

#include <cmath>
#include <functional>
#include <utility>

namespace autotune {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

// Residuals in the first column, and their derivatives in the others.
class MatrixCost : public ceres::CostFunction {
 public:
  MatrixCost(int rows, std::function<MatrixXd(const double*)> evaluate)
      : evaluate_(std::move(evaluate)) {
    set_num_residuals(rows);
    mutable_parameter_block_sizes()->push_back(kParameters);
  }

  bool Evaluate(double const* const* parameters, double* residuals,
                double** jacobians) const override {
    const MatrixXd both = evaluate_(parameters[0]);
    if (!both.allFinite()) return false;
    VectorXd::Map(residuals, both.rows()) = both.col(0);
    if (jacobians != nullptr && jacobians[0] != nullptr) {
      using Jacobian = Eigen::Matrix<double, Eigen::Dynamic, kParameters, Eigen::RowMajor>;
      Jacobian::Map(jacobians[0], both.rows(), kParameters) = both.rightCols(kParameters);
    }
    return true;
  }

 private:
  std::function<MatrixXd(const double*)> evaluate_;
};

// Not ceres::NormalPrior, which would free Eigen matrices made here. How those are allocated
// depends on compiler flags such as -march=native, and Ceres was built with its own.
MatrixXd StandardPrior(const double* parameters) {
  MatrixXd both(kParameters, 1 + kParameters);
  both.col(0) = VectorXd::Map(parameters, kParameters);
  both.rightCols(kParameters).setIdentity();
  return both;
}

// From process to process. Small phases are the noisier, and CPUs are shared with all else.
double TypicalNoise(Quantity quantity, const Scales& scales) {
  const PerQuantity noise{scales.on_cpu ? 0.12 : 0.06, 0.15, 0.15, 0.2,
                          scales.on_cpu ? 0.04 : 0.02};
  return noise[quantity];
}

// Before anything is known of the residuals: independent, about 15%, and with outliers.
void Robustify(Eigen::Ref<MatrixXd> both) {
  constexpr double kScale = 0.15;
  const ceres::SoftLOneLoss loss(1);
  for (Index i = 0; i < both.rows(); ++i) {
    both.row(i) /= kScale;
    const double residual = both(i, 0);
    if (std::abs(residual) < 1e-4) continue;
    std::array<double, 3> rho{};
    loss.Evaluate(residual * residual, rho.data());
    const double root = std::sqrt(rho[0]);
    both.row(i) *= rho[1] * std::abs(residual) / root;
    both(i, 0) = std::copysign(root, residual);
  }
}

}  // namespace

Regression::Regression(Formula formula, const std::vector<Axis>& axes, const Scales& scales,
                       const std::vector<Quantity>& quantities,
                       const std::vector<Observation>& observations)
    : formula_(std::move(formula)) {
  for (const Observation& observation : observations) points_.push_back(observation.point);
  for (const Quantity quantity : quantities) {
    std::vector<size_t> rows;
    std::vector<Point> points;
    std::vector<double> logs;
    for (size_t row = 0; row < observations.size(); ++row) {
      const std::optional<double>& log = observations[row].logs[quantity];
      if (!log) continue;
      rows.push_back(row);
      points.push_back(points_[row]);
      logs.push_back(*log);
    }
    channels_.emplace(
        quantity, Channel{ResidualProcess(axes, quantity, points, TypicalNoise(quantity, scales)),
                          rows, VectorXd::Map(logs.data(), std::ssize(logs))});
  }

  if (!observations.empty()) {
    const VectorXd offsets =
        Linearise(quantities.front(), formula_(parameters_.data(), points_)).residuals;
    log_unit_ = Median({offsets.begin(), offsets.end()});
    Solve(/*correlated=*/false);
    for (int round = 0; round < 2; ++round) {
      const std::vector<Logs> predicted = formula_(parameters_.data(), points_);
      for (auto& [quantity, channel] : channels_) {
        const Linearised at = Linearise(quantity, predicted);
        channel.process.Learn(at.residuals + at.jacobian * parameters_, at.jacobian);
      }
      Solve(/*correlated=*/true);
    }
  }

  // The priors keep this of full rank, however few the probes.
  MatrixXd information = MatrixXd::Identity(kParameters, kParameters);
  const std::vector<Logs> predicted = formula_(parameters_.data(), points_);
  for (auto& [quantity, channel] : channels_) {
    const Linearised at = Linearise(quantity, predicted);
    channel.residuals = channel.process.Whiten(at.residuals);
    channel.jacobian = channel.process.Whiten(at.jacobian);
    information += channel.jacobian.transpose() * channel.jacobian;
  }
  information_.compute(information);
}

Regression::Linearised Regression::Linearise(Quantity quantity,
                                             const std::vector<Logs>& predicted) const {
  const Channel& channel = channels_.at(quantity);
  Linearised at{channel.logs, MatrixXd(channel.logs.size(), kParameters)};
  for (Index i = 0; i < channel.logs.size(); ++i) {
    const Dual& log = predicted[channel.rows[i]][quantity];
    at.residuals[i] -= log.a + log_unit_;
    at.jacobian.row(i) = log.v;
  }
  return at;
}

void Regression::Solve(bool correlated) {
  Index rows = 0;
  for (const auto& [quantity, channel] : channels_) rows += channel.logs.size();
  const auto evaluate = [&](const double* parameters) {
    const std::vector<Logs> predicted = formula_(parameters, points_);
    MatrixXd all(rows, 1 + kParameters);
    Index first = 0;
    for (const auto& [quantity, channel] : channels_) {
      const Linearised at = Linearise(quantity, predicted);
      auto both = all.middleRows(first, channel.logs.size());
      both.col(0) = -at.residuals;
      both.rightCols(kParameters) = at.jacobian;
      if (correlated) {
        both = channel.process.Whiten(both);
      } else {
        Robustify(both);
      }
      first += both.rows();
    }
    return all;
  };

  Parameters solution = parameters_;
  ceres::Problem problem;
  problem.AddResidualBlock(new MatrixCost(static_cast<int>(rows), evaluate), nullptr,
                           solution.data());
  problem.AddResidualBlock(new MatrixCost(kParameters, StandardPrior), nullptr, solution.data());
  ceres::Solver::Options options;
  options.linear_solver_type = ceres::DENSE_NORMAL_CHOLESKY;
  options.logging_type = ceres::SILENT;
  options.max_num_iterations = 15;
  options.function_tolerance = 1e-3;
  ceres::Solver::Summary summary;
  ceres::Solve(options, &problem, &summary);
  // Short of convergence is still better than the start, and the process takes up the rest.
  if (summary.IsSolutionUsable()) parameters_ = solution;
}

std::map<Quantity, Posterior> Regression::At(std::span<const Point> points) const {
  const std::vector<Logs> predicted = formula_(parameters_.data(), points);
  const Index count = std::ssize(points);
  std::map<Quantity, Posterior> posteriors;
  for (const auto& [quantity, channel] : channels_) {
    const Kernel& kernel = channel.process.kernel();
    Posterior& at = posteriors[quantity];
    at.explained = channel.process.Whiten(kernel.Between(channel.process.points(), points));
    at.mean = at.explained.transpose() * channel.residuals;
    at.open = -channel.jacobian.transpose() * at.explained;
    at.variance.resize(count);
    for (Index i = 0; i < count; ++i) {
      at.mean[i] += predicted[i][quantity].a + log_unit_;
      at.open.col(i) += predicted[i][quantity].v;
      at.variance[i] = kernel.Variance(points[i]);
    }
    information_.matrixL().solveInPlace(at.open);
    at.variance +=
        (at.open.colwise().squaredNorm() - at.explained.colwise().squaredNorm()).transpose();
    at.variance = at.variance.cwiseMax(1e-9);
  }
  return posteriors;
}

}  // namespace autotune
