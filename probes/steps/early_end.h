#pragma once

#include <limits>
#include <string>

#include "search/domain/measurement.h"

namespace autotune {

// A wrapper such as `python train.py | tee log` exits with 0 however the training ended. So a
// command that ends before its probe has seen enough is held against what is known of its length.

// The least that a whole run of a command trains. Scripts fix either their steps or their samples,
// so a run is whole if it reaches one of the two.
struct LeastWork {
  double steps = std::numeric_limits<double>::infinity();
  double samples = std::numeric_limits<double>::infinity();
  bool is_longer = false;  // Another run was still training after this much.
  std::string source;      // As in "today's config trained 40 steps".
};

// What a good run of today's config shows of every other config's run.
LeastWork LeastWorkShownBy(const Measurement& run);

// `said_clean` is true if every rank reported that it ended without an error.
bool EndedTooSoon(const LeastWork& least, double steps, double samples, bool said_clean);

}  // namespace autotune
