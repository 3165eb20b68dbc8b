#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "search/domain/config.h"
#include "search/domain/machine.h"
#include "search/domain/workload_traits.h"

// Every rule about which settings can run together is here.
namespace autotune {

// Why the config cannot run, or nothing. A contradiction is named before a lack of hardware.
std::optional<std::string> Violation(const Config& config, const Machine& machine,
                                     const WorkloadTraits& traits);

// The smallest changes of strategy, device, backend, precision or allocator that make it valid.
// Where it contradicts itself, those that make it valid on some machine.
std::vector<Config> NearestValid(const Config& config, const Machine& machine,
                                 const WorkloadTraits& traits);

// The CPUs that the config keeps busy on each node.
int64_t CpusUsed(const Config& config, const WorkloadTraits& traits);

// Such a config can run, but is never searched unless the user leaves nothing else.
inline bool Oversubscribes(const Config& config, const Machine& machine,
                           const WorkloadTraits& traits) {
  return CpusUsed(config, traits) > machine.cpus;
}

}  // namespace autotune
