#pragma once

#include <ceres/jet.h>

#include <array>
#include <functional>
#include <span>
#include <vector>

#include "search/domain/quantity.h"
#include "search/surrogate/features.h"

// The physics of a training step. A formula's coefficients are functions of parameters whose priors
// are independent and standard normal, so all zeros is the best guess before any probe.
namespace autotune {

inline constexpr int kParameters = 28;
using Dual = ceres::Jet<double, kParameters>;
using Logs = std::array<Dual, kQuantities>;

// The logarithm of each quantity at each point, with its derivatives. Its unit is left open.
using Formula = std::function<std::vector<Logs>(const double* parameters, std::span<const Point>)>;

// Which phases were timed apart. The others count as work.
using Phases = std::array<bool, kMemory>;

// A phase that is timed apart is fitted with this share of the work added, so that one that all but
// vanishes does not loom large in log time.
inline constexpr double kPhaseFloor = 0.01;

Formula StepFormula(const Scales& scales, const Phases& apart);
Formula MemoryFormula(const Scales& scales);

}  // namespace autotune
