#pragma once

#include <string>

#include "tuner/cli/option_table.h"

// The help that fits one screen of 24 lines. A command's --help has all of its options.
namespace autotune {

std::string Overview();
std::string ShortHelp(const SubcommandSpec& command);

}  // namespace autotune
