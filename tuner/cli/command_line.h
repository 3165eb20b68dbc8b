#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tuner/cli/options.h"

namespace autotune {

// The options from the arguments and from the job file that they name. Nothing once the help or the
// version has been printed. Throws InputError.
std::optional<Options> ParseCommandLine(std::vector<std::string> arguments);

}  // namespace autotune
