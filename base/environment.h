#pragma once

#include <map>
#include <string>
#include <string_view>

namespace autotune {

using EnvironmentChanges = std::map<std::string, std::string>;

// "" if the variable is not set.
std::string Environment(const char* name);

// All that this process has.
EnvironmentChanges WholeEnvironment();

// Whether a shell would take it as the name of a variable.
bool IsVariableName(std::string_view name);

}  // namespace autotune
