#pragma once

#include <cstdint>
#include <string>

#include "probes/workloads/command/command_binding.h"
#include "probes/workloads/common/site.h"
#include "probes/workloads/common/workload.h"
#include "probes/workloads/model/model_choice.h"

namespace autotune {

// The command with its own switch for synthetic data.
Companion OnSyntheticData(CommandJob job, const std::string& arguments);

// A built-in model, with the config that the command was seen to use. Throws InputError.
Companion WithBuiltInModel(const ModelChoice& choice, const Site& site, uint64_t seed);

}  // namespace autotune
