#pragma once

#include <string>
#include <vector>

#include "search/domain/choices.h"
#include "search/domain/config.h"
#include "search/domain/machine.h"
#include "search/domain/parallelism.h"
#include "search/domain/workload_traits.h"

namespace autotune {

struct Knob;

// What a row of the knob table may consult to choose the values that are searched.
struct SearchScope {
  const Knob& knob;
  const Machine& machine;
  const WorkloadTraits& traits;
  const BatchLimits& limits;
  const Config& today;          // What the workload runs with by itself. It may be empty.
  const ChoicesByKnob& chosen;  // The values of the knobs that are listed, or were chosen earlier.
  bool is_asked_for = false;    // The user wrote a placeholder for this knob.

  bool on_gpus() const { return machine.gpus > 0; }
  bool uses_cpus() const { return !on_gpus() || !traits.idles_cpus_on_gpus; }
};

// The order in which to choose these knobs' values, since some follow from others.
std::vector<std::string> InOrderOfChoice(std::vector<std::string> knobs);

// The rules that are too long for a row. One that gives no values leaves its knob out of the space.
Choices SearchedBatchSizes(const SearchScope& scope);
Choices SearchedAccumulations(const SearchScope& scope);
Choices SearchedNodes(const SearchScope& scope);
Choices SearchedReplicas(const SearchScope& scope);
Choices SearchedThreads(const SearchScope& scope);
Choices SearchedParameterDevices(const SearchScope& scope);
Choices SearchedBackends(const SearchScope& scope);
Choices NativeValues(const SearchScope& scope);

}  // namespace autotune
