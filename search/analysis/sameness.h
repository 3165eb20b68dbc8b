#pragma once

#include <string>

#include "search/domain/audit.h"
#include "search/domain/measurement.h"

namespace autotune {

// Whether two audited runs are the same training. Each function returns how the rival differs, or
// "" if it does not.

// The samples of each epoch, the workers' random numbers, the length of the run and what is saved.
std::string DifferenceInData(const Measurement& today, const Measurement& rival);

// The gradients and the updates. `nudged` is today's run again, from weights that were moved by a
// rounding error. It shows how far apart two equal trainings come out. Without it, only the least
// difference passes.
std::string DifferenceInUpdates(const Audit& today, const Audit& rival, const Audit* nudged);

}  // namespace autotune
