#include "search/surrogate/memory_model.h"

#include <algorithm>
#include <cmath>

#include "search/surrogate/regression.h"

namespace autotune {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

// What the outcomes say about the excess: log memory minus log limit. Each outcome is folded into
// the Gaussian belief by matching moments, and is kept as the Gaussian observation that has the
// same effect, so that it carries over to any other point.
struct MemoryModel::Edge {
  std::vector<Point> points;
  Posterior memory;
  double log_limit = 0;
  double limit_variance = 0;
  VectorXd shift;   // Times the covariance with `points`: how far the excess moves.
  MatrixXd shrink;  // Between two such covariances: how far its variance falls.

  std::optional<Kernel> crash_kernel;
  VectorXd crash_weights;
};

namespace {

// Of a run that fits, before any has been seen.
constexpr double kCrashChance = 0.05;
// How sharp the edge is: fragmentation blurs it.
constexpr double kEdgeVariance = 0.05 * 0.05;

struct Update {
  double shift;
  double shrink;
  double crash;  // The probability that this outcome was a crash.
};

Update Fold(double mean, double variance, Status status, bool fits) {
  const double scale = std::sqrt(variance + kEdgeVariance);
  // The likelihood is floor + (1 - floor) Phi(sign excess / scale).
  const double sign = fits ? -1 : 1;
  const double floor = status == Status::kFailed ? kCrashChance : 1e-3;
  const double z = sign * mean / scale;
  const double evidence = floor + (1 - floor) * NormalCdf(z);
  const double hazard = (1 - floor) * NormalDensity(z) / evidence;
  return {sign * hazard / scale, std::max(0.0, hazard * (z + hazard)) / (scale * scale),
          status == Status::kFailed ? floor * NormalCdf(-z) / evidence : 0};
}

MatrixXd Covariance(const Regression& regression, std::span<const Point> rows, const Posterior& a,
                    std::span<const Point> columns, const Posterior& b) {
  return regression.process(kMemory).kernel().Between(rows, columns) -
         a.explained.transpose() * b.explained + a.open.transpose() * b.open;
}

}  // namespace

MemoryModel::MemoryModel(const Encoding& encoding, std::span<const Measurement> results,
                         std::optional<double> limit_bytes) {
  auto edge = std::make_shared<Edge>();
  std::vector<Observation> observations;
  std::optional<double> highest;
  // Successes first: they say which failures memory can explain.
  std::vector<Measurement> ordered(results.begin(), results.end());
  std::ranges::stable_partition(ordered, &Measurement::ok);
  for (const Measurement& result : ordered) {
    edge->points.push_back(encoding.Encode(result.config));
    if (!result.ok() || result.memory_bytes.value_or(0) <= 0) continue;
    observations.push_back({edge->points.back()});
    observations.back().logs[kMemory] = std::log(result.memory_bytes.value_or(1));
    highest = std::max(highest, result.memory_bytes);
  }
  has_peaks_ = highest.has_value();
  const Scales scales = encoding.ScalesFor(results);
  regression_ = std::make_shared<Regression>(MemoryFormula(scales), encoding.axes(), scales,
                                             std::vector{kMemory}, observations);

  if (highest && limit_bytes) {
    edge->log_limit = std::log(*limit_bytes);
  } else {
    // Somewhat above the highest peak seen, or else the formula's prior for a full batch.
    edge->log_limit = highest ? std::log(*highest) + 0.5
                              : std::log(1 + scales.full_batch / scales.typical_batch) + 0.25;
    edge->limit_variance = 0.7 * 0.7;
  }
  edge->memory = regression_->At(edge->points).at(kMemory);
  const MatrixXd prior =
      Covariance(*regression_, edge->points, edge->memory, edge->points, edge->memory).array() +
      edge->limit_variance;

  const Index count = prior.rows();
  edge->shift = VectorXd::Zero(count);
  edge->shrink = MatrixXd::Zero(count, count);
  VectorXd crashes = VectorXd::Ones(count);
  for (Index i = 0; i < count; ++i) {
    const Measurement& result = ordered[i];
    if (result.status == Status::kTimeout || result.status == Status::kNonFinite) continue;
    const VectorXd direction = VectorXd::Unit(count, i) - edge->shrink * prior.col(i);
    const Update update =
        Fold(edge->memory.mean[i] - edge->log_limit + prior.col(i).dot(edge->shift),
             std::max(0.0, prior.col(i).dot(direction)), result.status,
             result.ok() && (!limit_bytes || result.memory_bytes.value_or(0) <= *limit_bytes));
    edge->shift += update.shift * direction;
    edge->shrink += update.shrink * direction * direction.transpose();
    crashes[i] = update.crash;
  }

  // Crashes go by the value of some knob, and any knob may be the one.
  std::vector<Axis> axes = encoding.axes();
  for (Axis& axis : axes) axis.effect[kMemory] = axis.varies ? 0.1 : 0;
  const Kernel& kernel = edge->crash_kernel.emplace(axes, kMemory);
  constexpr double kFlukeVariance = 0.25 * 0.25;
  edge->crash_weights = (kernel.Between(edge->points, edge->points) +
                         kFlukeVariance * MatrixXd::Identity(count, count))
                            .llt()
                            .solve((crashes.array() - kCrashChance).matrix());
  edge_ = edge;
}

std::vector<MemoryEstimate> MemoryModel::At(std::span<const Point> points) const {
  const Edge& edge = *edge_;
  const Posterior memory = regression_->At(points).at(kMemory);
  const MatrixXd covariance =
      Covariance(*regression_, edge.points, edge.memory, points, memory).array() +
      edge.limit_variance;
  const VectorXd excess = memory.mean + covariance.transpose() * edge.shift;
  const VectorXd learnt = covariance.cwiseProduct(edge.shrink * covariance).colwise().sum();
  const VectorXd crashes =
      edge.crash_kernel->Between(edge.points, points).transpose() * edge.crash_weights;
  const double noise = regression_->process(kMemory).NoiseVariance();

  std::vector<MemoryEstimate> estimates;
  estimates.reserve(points.size());
  for (Index i = 0; i < std::ssize(points); ++i) {
    const double variance = std::max(0.0, memory.variance[i] + edge.limit_variance - learnt[i]);
    const double fits =
        NormalCdf((edge.log_limit - excess[i]) / std::sqrt(variance + noise + kEdgeVariance));
    const double crash = std::clamp(kCrashChance + crashes[i], 0.01, 0.98);
    estimates.push_back(
        {memory.mean[i], std::sqrt(memory.variance[i] + noise), fits * (1 - crash)});
  }
  return estimates;
}

}  // namespace autotune
