#pragma once

#include <optional>

#include "probes/workloads/common/common_options.h"
#include "probes/workloads/job_options.h"
#include "tuner/cli/options.h"

namespace autotune {

// From the options as text to the plain structs that the other rooms take. All throw InputError.

CommonOptions ReadCommonOptions(const Options& options);

// `model` stands in for --model, which may list several.
JobOptions ReadJobOptions(const Options& options, const std::optional<Setting>& model);

inline JobOptions ReadJobOptions(const Options& options) {
  return ReadJobOptions(options, options.Typed("model"));
}

// Throws if an option is given that only a command can have.
void RefuseCommandOptions(const Options& options);

// The changes of the training that --allow names.
std::set<Changes> ReadAllowed(const Options& options);

}  // namespace autotune
