#pragma once

#include <optional>
#include <string>
#include <vector>

#include "probes/system/process/process_tree.h"
#include "probes/system/sandbox/sandbox.h"
#include "probes/workloads/command/command_binding.h"
#include "probes/workloads/command/user_command.h"
#include "search/domain/choices.h"
#include "tuner/cli/options.h"

// The options that describe a user's command. Each function throws InputError.
namespace autotune {

// All but the hardware, the sandbox and today's config.
CommandJob ReadCommandOptions(const Options& options);

// The built-in knobs, and the command's own.
std::vector<std::string> KnobsOf(const UserCommand& command);

// The values that --map names, for each knob, in the order given.
ChoicesByKnob MappedChoices(const Options& options);

// None with --allow-writes. Where there can be none, asks on a terminal and else refuses.
std::optional<Sandbox> ChooseSandbox(const Options& options, const Command& example,
                                     const std::string& other_hosts_problem);

// Throws unless the command's program is there to be started.
void RequireProgram(const Command& command);

}  // namespace autotune
