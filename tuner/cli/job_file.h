#pragma once

#include <filesystem>
#include <string>

#include "tuner/cli/options.h"

namespace autotune {

// A YAML file of long options by name. Those that belong to other commands are passed over, so one
// file serves tune and measure. Throws InputError, with the file and the line.
Options ReadJobFile(const std::filesystem::path& path, const std::string& command);

}  // namespace autotune
