#pragma once

#include <optional>
#include <string>

#include "probes/system/process/process_tree.h"
#include "probes/system/sandbox/sandbox.h"
#include "probes/workloads/command/command_options.h"

namespace autotune {

// What must hold before a user's command is started. Both functions throw InputError.

// Throws unless the command's program is there to be started.
void RequireProgram(const Command& command);

// It gives no sandbox if writes are allowed, or if none can be had and the user agrees to go on.
std::optional<Sandbox> ChooseSandbox(const SandboxOptions& options, const Command& example,
                                     const std::string& other_hosts_problem);

}  // namespace autotune
