#pragma once

#include <optional>
#include <vector>

#include "search/domain/config.h"
#include "search/domain/finding.h"
#include "search/domain/parallelism.h"
#include "search/space/baseline.h"
#include "search/space/knob_options.h"
#include "search/space/space.h"
#include "search/space/survey.h"

namespace autotune {

// Which configs there are to run, and what the winner is held against.
struct Problem {
  Space space;  // Without a search, these are exactly the configs to run.
  std::optional<Baseline> baseline;
  BatchLimits batch_limits;     // On the global batch that a config asks for.
  BatchLimits observed_limits;  // On the global batch that a run is seen to use.
  // Today's run ended before its replicas were seen, so the second is on each one's share.
  bool limits_each_replica = false;
  // What a stored probe ran with, for each knob that it lacks because an earlier release made it.
  Config implied;
  std::vector<Finding> warnings;
};

// The one way from a workload and the user's wishes to a problem, for tune, measure and check. It
// is a pure function. Throws InputError, or InvalidMix for settings that cannot run together.
Problem PoseProblem(const Survey& survey, const KnobOptions& options);

}  // namespace autotune
