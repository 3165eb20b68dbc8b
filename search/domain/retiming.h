#pragma once

#include "search/domain/measurement.h"

namespace autotune {

// A short turn of a running command times only ordinary steps. These functions complete it from a
// run that was started afresh, which has shown the rest.

// How many times as long the ordinary steps of `turn` take for the same work as those of `run`.
double StepRatio(const Measurement& turn, const Measurement& run);

// The share of the time that goes to evaluation, checkpoints and all else that recurs.
double ShareBesideSteps(const Measurement& run);

// For a turn of another config. What recurs is taken to last as long as it did in the run.
Measurement WithStepsOf(const Measurement& turn, Measurement run);

// For a turn of the same config. What recurs keeps its share, since the host's speed moves both.
Measurement AtPaceOf(const Measurement& turn, Measurement run);

}  // namespace autotune
