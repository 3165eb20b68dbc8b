#pragma once

#include <optional>

#include "base/stopwatch.h"
#include "search/domain/measurement.h"
#include "tuner/cli/options.h"
#include "tuner/cli/subcommands/outputs.h"
#include "tuner/job/job.h"

namespace autotune {

// Runs a user's command once as it is today, and makes the job again with what that showed: the
// threads that it takes, the size of its data, the factors of its batch. Returns that run as the
// new job's baseline; nothing if it was interrupted, or if the baseline is now another command.
std::optional<Measurement> SurveyCommand(const Options& options, const Stopwatch& clock,
                                         Outputs& outputs, Job& job);

}  // namespace autotune
