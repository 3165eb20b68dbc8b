#pragma once

#include <string>
#include <vector>

#include "probes/workloads/command/user_command.h"
#include "probes/workloads/common/workload_record.h"

namespace autotune {

// Between a user's command and its record. A variable that looks like a secret is recorded without
// its value, and where an argument holds that value, ${NAME} stands for it. All may throw
// InputError.

CommandRecord RecordOf(const UserCommand& command, const ProbeSettings& probing);

// The marks stay in it, and a variable without a value is left to the environment.
UserCommand CommandOf(const CommandRecord& record);

// The record with the environment's values in place of the marks.
CommandRecord WithSecrets(CommandRecord record);

// The variables that were recorded without a value, and are not set now.
std::vector<std::string> MissingSecrets(const CommandRecord& record);

}  // namespace autotune
