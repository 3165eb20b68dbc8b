#pragma once

#include <string>
#include <vector>

#include "probes/workloads/common/route.h"
#include "search/domain/config.h"
#include "search/domain/script_survey.h"

namespace autotune {

// It matches the name of every flag that may carry a knob. The hook reports no others.
std::string PatternOfFlagNames();

// The arguments of the form key=value, which a script may read with no parser that the hook knows.
std::vector<ScriptFlag> AssignmentsIn(const std::vector<std::string>& arguments);

// The flags that may carry the knob, the likeliest first. They have a fitting name, and a value
// that agrees with `seen`, the values of today's run. Only a probe shows whether one really does.
std::vector<Route> GuessFlags(KnobName knob, const std::vector<ScriptFlag>& flags,
                              const Config& seen, bool on_gpus);

}  // namespace autotune
