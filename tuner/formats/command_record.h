#pragma once

#include <string>
#include <vector>

#include "base/json.h"
#include "probes/workloads/command/user_command.h"

// A user's command as the `workload` of a document.
namespace autotune {

// A variable that looks like a secret is recorded without its value, and where an argument holds
// that value, ${NAME} stands for it.
// `options` are further texts to record, by name.
Json ToJson(const UserCommand& typed, const Json& options);

// Such a variable is taken from the environment. Throws InputError or nlohmann::json::exception.
UserCommand CommandFromJson(const Json& workload);

// Puts the values back for those marks, from the environment. Throws InputError.
std::string WithSecrets(std::string text, const Json& workload);
UserCommand WithSecrets(UserCommand command, const Json& workload);

// The variables that were recorded without a value, and are not set now.
std::vector<std::string> MissingSecrets(const Json& workload);

}  // namespace autotune
