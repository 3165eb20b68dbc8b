#pragma once

#include <functional>
#include <string>
#include <vector>

#include "search/domain/choices.h"
#include "search/domain/config.h"
#include "search/space/baseline.h"
#include "search/space/space_builder.h"
#include "tuner/cli/options.h"
#include "tuner/job/job.h"

// From the knobs' flags to a job's space, for built-in models and commands alike.
namespace autotune {

// Builds the job's space, and warns of values in `given` that no config has.
void SetSpace(const SpaceRequest& request, const ChoicesByKnob& given, Job& job);

// For measure: each mix of `given` and the rows of --at, with the other knobs filled by custom.
void SetListedSpace(const Options& options, const ChoicesByKnob& given,
                    const std::vector<std::string>& known,
                    const std::function<SpaceRequest(const ChoicesByKnob&)>& request_for,
                    const BaselineDefaults& defaults, Job& job);

// Whether the config keeps to the knobs' flags.
bool IsAllowed(const Config& config, const ChoicesByKnob& given);

}  // namespace autotune
