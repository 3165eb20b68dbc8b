#pragma once

#include <optional>
#include <vector>

#include "base/stopwatch.h"
#include "search/analysis/scaling.h"
#include "search/domain/measurement.h"
#include "search/policy/recommendation.h"
#include "search/policy/search_options.h"
#include "tuner/cli/options.h"
#include "tuner/cli/subcommands/outputs.h"
#include "tuner/findings/findings.h"
#include "tuner/job/job.h"

namespace autotune {

struct Outcome {
  Recommendation result;
  std::vector<Comparison> comparisons;
  Scaling scaling;
  size_t surveyed = 0;  // The first probes; those from the store follow.
  size_t recalled = 0;
  double wall_seconds = 0;
  double planning_seconds = 0;
};

// Drives a search to its end on the job's probe and store. `survey` is a run of the baseline that
// has been made already. Throws InputError if the store cannot be written.
Outcome RunSearch(const Job& job, const Options& options, const SearchOptions& search_options,
                  const std::optional<Measurement>& survey, const Stopwatch& clock,
                  Outputs& outputs);

}  // namespace autotune
