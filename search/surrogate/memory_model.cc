#include "search/surrogate/memory_model.h"

#include <algorithm>
#include <cmath>

#include "search/surrogate/formulas.h"
#include "search/surrogate/kernel.h"
#include "search/surrogate/regression.h"

namespace autotune {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

// What the outcomes say about the excess, which is log memory minus log limit, in a form that
// carries over to any other point.
struct MemoryModel::Edge {
  std::vector<Point> points;
  Posterior memory;
  double log_limit = 0;
  double limit_variance = 0;
  double blur = 0;  // The variance of one run's excess about its mean.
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

struct Outcome {
  bool informs = false;  // A timeout or a NaN says nothing about memory.
  bool fits = false;
  double crash_chance = 0;  // Of this outcome even though the config fits.
};

// For each outcome, the Gaussian observation of the excess that has the same effect as it.
struct Sites {
  VectorXd precision;
  VectorXd pull;     // Precision times value, about the prior mean.
  VectorXd crashes;  // The probability that the outcome was no matter of memory.
};

// Expectation propagation: each outcome in turn is matched in mean and variance against the belief
// that all the others give.
Sites Propagate(const VectorXd& prior_mean, MatrixXd covariance, double blur,
                const std::vector<Outcome>& outcomes) {
  constexpr int kSweeps = 3;
  const Index count = prior_mean.size();
  Sites sites{VectorXd::Zero(count), VectorXd::Zero(count), VectorXd::Ones(count)};
  for (Index turn = 0; turn < kSweeps * count; ++turn) {
    const Index i = turn % count;
    const Outcome& outcome = outcomes[i];
    if (!outcome.informs) continue;
    const VectorXd column = covariance.col(i);
    const double variance = 1 / (1 / column[i] - sites.precision[i]);
    if (!std::isfinite(variance) || variance <= 0) continue;
    const double mean = variance * (column.dot(sites.pull) / column[i] - sites.pull[i]);

    // The likelihood is floor + (1 - floor) Phi(sign excess / scale).
    const double scale = std::sqrt(variance + blur);
    const double sign = outcome.fits ? -1 : 1;
    const double floor = std::max(outcome.crash_chance, 1e-4);
    const double z = sign * (prior_mean[i] + mean) / scale;
    const double evidence = floor + (1 - floor) * NormalCdf(z);
    const double hazard = (1 - floor) * NormalDensity(z) / evidence;
    const double shrink = std::clamp(hazard * (z + hazard), 0.0, 0.99) / (scale * scale);
    const double precision = shrink / (1 - variance * shrink);

    const double change = precision - sites.precision[i];
    covariance.noalias() -= (change / (1 + change * column[i]) * column) * column.transpose();
    sites.precision[i] = precision;
    sites.pull[i] = mean * precision + sign * hazard / scale * (1 + variance * precision);
    sites.crashes[i] = outcome.crash_chance * NormalCdf(-z) / evidence;
  }
  return sites;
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
    // Somewhat above the highest peak seen, or else near the formula's prior for a full batch. That
    // usually fits, unless memory is so scarce that the model is spread over devices.
    const double full = scales.model_share * (1 + scales.full_batch / scales.typical_batch);
    edge->log_limit = highest ? std::log(*highest) + 0.5
                              : std::log(full) + (scales.model_share < 1 ? -0.3 : 0.25);
    edge->limit_variance = 0.7 * 0.7;
  }
  edge->memory = regression_->At(edge->points).at(kMemory);
  const MatrixXd prior =
      Covariance(*regression_, edge->points, edge->memory, edge->points, edge->memory).array() +
      edge->limit_variance;

  std::vector<Outcome> outcomes;
  outcomes.reserve(ordered.size());
  for (const Measurement& result : ordered) {
    outcomes.push_back(
        {.informs = result.status != Status::kTimeout && result.status != Status::kNonFinite,
         .fits = result.ok() && (!limit_bytes || result.memory_bytes.value_or(0) <= *limit_bytes),
         .crash_chance = result.status == Status::kFailed ? kCrashChance : 0});
  }
  edge->blur = regression_->process(kMemory).NoiseVariance() + kEdgeVariance;
  const Sites sites =
      Propagate(edge->memory.mean.array() - edge->log_limit, prior, edge->blur, outcomes);
  const Index count = prior.rows();
  const MatrixXd root = sites.precision.cwiseSqrt().asDiagonal();
  edge->shrink = root * (MatrixXd::Identity(count, count) + root * prior * root).llt().solve(root);
  edge->shift = sites.pull - edge->shrink * (prior * sites.pull);

  // Crashes go by the value of some knob, and any knob may be the one.
  std::vector<Axis> axes = encoding.axes();
  for (Axis& axis : axes) axis.effect[kMemory] = axis.varies ? 0.1 : 0;
  const Kernel& kernel = edge->crash_kernel.emplace(axes, kMemory);
  constexpr double kFlukeVariance = 0.25 * 0.25;
  edge->crash_weights = (kernel.Between(edge->points, edge->points) +
                         kFlukeVariance * MatrixXd::Identity(count, count))
                            .llt()
                            .solve((sites.crashes.array() - kCrashChance).matrix());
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
    const double fits = NormalCdf((edge.log_limit - excess[i]) / std::sqrt(variance + edge.blur));
    const double crash = std::clamp(kCrashChance + crashes[i], 0.01, 0.98);
    estimates.push_back(
        {memory.mean[i], std::sqrt(memory.variance[i] + noise), fits * (1 - crash)});
  }
  return estimates;
}

}  // namespace autotune
