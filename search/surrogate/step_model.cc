#include "search/surrogate/step_model.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "search/domain/objective.h"
#include "search/surrogate/formulas.h"
#include "search/surrogate/regression.h"

namespace autotune {
namespace {

std::vector<Measurement> GoodOnes(std::span<const Measurement> results) {
  std::vector<Measurement> good;
  std::ranges::copy_if(results, std::back_inserter(good), &Measurement::ok);
  return good;
}

std::optional<double> PhaseSeconds(const Measurement& result, size_t phase) {
  if (phase == kSync) return result.sync_seconds;
  if (phase == kUpdate) return result.update_seconds;
  if (!result.input_seconds) return std::nullopt;
  return *result.input_seconds + result.epoch_change_seconds.value_or(0);
}

bool HasPhase(const Point& point, size_t phase) { return phase != kSync || point.replicas > 1; }

// The time in which the config's nominal global batch gets done, whatever a step really held.
double NominalSeconds(const Measurement& result) {
  return static_cast<double>(GlobalBatch(result.config)) / WorkRate(result);
}

Observation Observe(const Measurement& result, const Point& point, const Phases& apart) {
  // A change of epoch is a wait for input. All else that recurs is spread over the phases.
  const double step = result.step_seconds + result.epoch_change_seconds.value_or(0);
  const double scale = NominalSeconds(result) / step;
  std::array<double, kMemory> seconds{};
  double work = step;
  for (size_t q = kSync; q < apart.size(); ++q) {
    if (apart[q] && HasPhase(point, q)) seconds[q] = PhaseSeconds(result, q).value_or(0);
    work -= seconds[q];
  }
  work = std::max(work, kPhaseFloor * step);
  Observation observation{point};
  observation.logs[kWork] = std::log(scale * work);
  for (size_t q = kSync; q < apart.size(); ++q) {
    if (apart[q] && HasPhase(point, q)) {
      observation.logs[q] = std::log(scale * (seconds[q] + kPhaseFloor * work));
    }
  }
  return observation;
}

struct Part {
  double seconds;
  double deviation;  // Of its logarithm.
};

// The spread of a sum of log-normal parts, read off where its 5% tails lie.
StepEstimate Sum(std::span<const Part> parts) {
  constexpr double kTail = 1.645;
  double total = 0;
  double squares = 0;
  for (const Part& part : parts) {
    total += part.seconds;
    squares += std::pow(part.seconds * part.deviation, 2);
  }
  const auto deviation = [&](double direction) {
    double moved = 0;
    for (const Part& part : parts) {
      const double blame = part.seconds * part.deviation / std::sqrt(squares);
      moved += part.seconds * std::exp(direction * kTail * blame * part.deviation);
    }
    return std::abs(std::log(moved / total)) / kTail;
  };
  return {std::log(total), deviation(-1), deviation(1)};
}

}  // namespace

StepModel::StepModel(const Encoding& encoding, std::span<const Measurement> results) {
  const std::vector<Measurement> good = GoodOnes(results);
  std::vector<Point> points;
  points.reserve(good.size());
  for (const Measurement& result : good) points.push_back(encoding.Encode(result.config));

  Phases apart{true};
  std::vector<Quantity> quantities{kWork};
  for (const Quantity phase : {kSync, kUpdate, kInput}) {
    apart[phase] = !good.empty();
    for (size_t i = 0; i < good.size(); ++i) {
      apart[phase] &= PhaseSeconds(good[i], phase) || !HasPhase(points[i], phase);
    }
    // With synthetic data there is no loading to model.
    const auto loads = [](const Measurement& result) { return PhaseSeconds(result, kInput) > 0.0; };
    if (phase == kInput) apart[phase] &= std::ranges::any_of(good, loads);
    if (apart[phase]) quantities.push_back(phase);
  }
  std::vector<Observation> observations;
  observations.reserve(good.size());
  for (size_t i = 0; i < good.size(); ++i)
    observations.push_back(Observe(good[i], points[i], apart));
  const Scales scales = encoding.ScalesFor(results);
  regression_ = std::make_shared<Regression>(StepFormula(scales, apart), encoding.axes(), scales,
                                             quantities, observations);
}

std::vector<StepEstimate> StepModel::At(std::span<const Point> points, bool noisy) const {
  const std::map<Quantity, Posterior> posteriors = regression_->At(points);
  std::vector<StepEstimate> estimates;
  estimates.reserve(points.size());
  std::vector<Part> parts;
  for (Eigen::Index i = 0; i < std::ssize(points); ++i) {
    parts.clear();
    double sync = 0;
    const double floor = kPhaseFloor * std::exp(posteriors.at(kWork).mean[i]);
    for (const auto& [quantity, posterior] : posteriors) {
      if (!HasPhase(points[i], quantity)) continue;
      const double noise = noisy ? regression_->process(quantity).NoiseVariance() : 0;
      parts.push_back({std::exp(posterior.mean[i]), std::sqrt(posterior.variance[i] + noise)});
      if (quantity != kWork) parts.front().seconds -= floor;
      if (quantity == kSync) sync = std::max(0.0, parts.back().seconds - floor);
    }
    estimates.push_back(Sum(parts));
    estimates.back().sync_seconds = sync;
  }
  return estimates;
}

std::optional<double> LeaveOneOutError(const Encoding& encoding,
                                       std::span<const Measurement> results) {
  constexpr size_t kMostFits = 24;
  const std::vector<Measurement> good = GoodOnes(results);
  if (good.size() < 3) return std::nullopt;
  const size_t fits = std::min(good.size(), kMostFits);
  std::vector<double> errors;
  for (size_t fit = 0; fit < fits; ++fit) {
    const size_t left_out = fit * good.size() / fits;
    std::vector<Measurement> others = good;
    others.erase(others.begin() + static_cast<std::ptrdiff_t>(left_out));
    const Point point = encoding.Encode(good[left_out].config);
    const double guess = StepModel(encoding, others).At({&point, 1}, false).front().log_seconds;
    errors.push_back(std::abs(std::exp(guess) / NominalSeconds(good[left_out]) - 1));
  }
  return Mean(errors);
}

}  // namespace autotune
