#pragma once

#include "base/environment.h"
#include "probes/ranks/cluster/launcher.h"
#include "probes/system/process/process_tree.h"

namespace autotune {

// What a command's words, and the scripts and settings that it names, tell of how it starts its
// ranks.

bool StartsTorchrun(const Command& command);

// True if it says how many ranks to start, as `--nproc_per_node 2` does. Fewer visible GPUs then
// crash it, where `--nproc_per_node gpu` would follow them.
bool FixesRankCount(const Command& command);

// For a command that is started once on each node, and starts that node's ranks itself.
EnvironmentChanges OwnRanksEnvironment(const Command& command, const Launcher& launcher);

}  // namespace autotune
