#pragma once

#include <optional>

#include "probes/workloads/command/command_options.h"
#include "probes/workloads/common/workload_record.h"
#include "probes/workloads/model/model_options.h"
#include "search/space/knob_options.h"
#include "tuner/cli/options.h"
#include "tuner/formats/tuned_file.h"

namespace autotune {

// From the options as text to those of each kind of workload. All throw InputError.

// `name` stands in for --model.
ModelOptions ReadModelOptions(const Options& options, std::optional<Setting> name);

// What follows --, with the options of a command.
CommandOptions ReadCommandOptions(const Options& options, const KnobOptions& knobs);

// The same for a command that a tuned file records. What follows -- is then added to it.
CommandOptions ReadCommandOptions(const Options& options, const TunedFile& file);

}  // namespace autotune
