#pragma once

#include <string>
#include <vector>

namespace autotune {

// The words that call a C++20 compiler: those of CXX, or else the first on the PATH that will do.
// Throws InputError, with the command that installs one, if there is none.
std::vector<std::string> FindCompiler();

}  // namespace autotune
