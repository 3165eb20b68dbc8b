#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "probes/system/hardware/hardware.h"
#include "search/domain/config.h"
#include "search/domain/knobs.h"
#include "search/space/baseline.h"
#include "search/space/rules.h"
#include "search/space/space_builder.h"
#include "tuner/cli/options.h"
#include "tuner/job/job.h"

// From the knobs' flags to a job's space, for built-in models and commands alike.
namespace autotune {

using ChoicesByKnob = std::map<std::string, Choices>;

template <typename Range>
Choices Among(const Range& values) {
  return {{values.begin(), values.end()}};
}

// Doublings, up to all hosts.
Choices NodeChoices(const Resources& resources);
// On each of the `chosen` counts of nodes, up to its GPUs, or else its CPUs.
Choices ReplicaChoices(const Resources& resources, const ChoicesByKnob& chosen);
// How many of the `chosen` replicas a node may get.
std::set<int64_t> ReplicasPerNode(const ChoicesByKnob& chosen);
// Doublings, and the even shares of the cores and of the hardware threads.
Choices ThreadChoices(const Hardware& hardware, const ChoicesByKnob& chosen);
Choices AccumulationChoices(const BatchLimits& limits);
Choices PrecisionChoices(const Hardware& hardware);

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
