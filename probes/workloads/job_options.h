#pragma once

#include <variant>

#include "probes/workloads/command/command_options.h"
#include "probes/workloads/common/common_options.h"
#include "probes/workloads/model/model_options.h"
#include "probes/workloads/table/table_workload.h"

namespace autotune {

// The options that say what runs and where, after they have been parsed.
struct JobOptions {
  CommonOptions common;
  std::variant<ModelOptions, CommandOptions, TableOptions> workload;
};

}  // namespace autotune
