#include "search/surrogate/kernel.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace autotune {
namespace {

using Eigen::ArrayXd;
using Eigen::Index;
using Eigen::MatrixXd;

// Of a numeric knob's own term. Its values have quirks (a tile size, another algorithm), and its
// trend goes on beyond them, which is what widens the intervals of an extrapolation.
constexpr double kQuirkShare = 0.25;
constexpr double kTrendShare = 0.1;

// One knob's factors between every row and one value.
struct Factors {
  ArrayXd own;
  ArrayXd smooth;
  ArrayXd rough;
};

Factors FactorsOf(const Axis& axis, Quantity quantity, const ArrayXd& rows, double value) {
  const ArrayXd differs = (rows != value).cast<double>();
  const ArrayXd squared = axis.numeric ? ArrayXd((rows - value).square()) : differs;
  // A knob that hardly matters by itself hardly matters in interactions.
  const double weight = std::min(1.0, std::pow(axis.effect[quantity] / 0.1, 2));
  const bool is_layout = axis.name != knob::kBatchSize && axis.name != knob::kAccumulation;
  Factors factors{1 - differs, (-0.5 * weight * squared).exp(),
                  (-2 * (is_layout ? weight : 0) * differs).exp()};
  if (axis.numeric) {
    factors.own = kQuirkShare * factors.own + (1 - kQuirkShare) * (-0.5 * squared).exp() +
                  kTrendShare * value * rows;
  }
  return factors;
}

}  // namespace

Kernel::Kernel(const std::vector<Axis>& axes, Quantity quantity)
    : axes_(axes), quantity_(quantity), amplitudes_(axes.size() + 2) {
  // Interactions grow with the effects that take part in them.
  double squares = 0;
  Index term = 0;
  for (const Axis& axis : axes) {
    amplitudes_[term++] = axis.effect[quantity];
    if (axis.varies) squares += std::pow(axis.effect[quantity], 2);
  }
  amplitudes_[term++] = 0.01 + 0.5 * std::sqrt(squares);
  amplitudes_[term] = 0.01 + 0.25 * std::sqrt(squares);
}

void Kernel::VisitTerms(std::span<const Point> rows, std::span<const Point> columns,
                        const Visit& visit) const {
  MatrixXd own(rows.size(), columns.size());
  MatrixXd smooth = MatrixXd::Ones(own.rows(), own.cols());
  MatrixXd rough = smooth;
  Index term = 0;
  for (size_t a = 0; a < axes_.size(); ++a) {
    ArrayXd values(own.rows());
    for (Index i = 0; i < own.rows(); ++i) values[i] = rows[i].coordinates[a];
    std::map<double, Factors> known;  // The columns share a few values of each knob.
    for (Index j = 0; j < own.cols(); ++j) {
      const auto [entry, is_new] = known.try_emplace(columns[j].coordinates[a]);
      if (is_new) entry->second = FactorsOf(axes_[a], quantity_, values, entry->first);
      own.col(j) = entry->second.own;
      smooth.col(j).array() *= entry->second.smooth;
      rough.col(j).array() *= entry->second.rough;
    }
    visit(term++, own);
  }
  visit(term++, smooth);
  visit(term, rough);
}

std::vector<MatrixXd> Kernel::Terms(std::span<const Point> points) const {
  std::vector<MatrixXd> terms;
  VisitTerms(points, points, [&](Index, const MatrixXd& matrix) { terms.push_back(matrix); });
  return terms;
}

MatrixXd Kernel::Between(std::span<const Point> rows, std::span<const Point> columns) const {
  MatrixXd sum = MatrixXd::Zero(std::ssize(rows), std::ssize(columns));
  VisitTerms(rows, columns, [&](Index term, const MatrixXd& matrix) {
    sum += std::pow(amplitudes_[term], 2) * matrix;
  });
  return sum;
}

double Kernel::Variance(const Point& point) const {
  double variance = amplitudes_.squaredNorm();
  for (size_t a = 0; a < axes_.size(); ++a) {
    if (!axes_[a].numeric) continue;
    variance +=
        kTrendShare * std::pow(amplitudes_[static_cast<Index>(a)] * point.coordinates[a], 2);
  }
  return variance;
}

}  // namespace autotune
