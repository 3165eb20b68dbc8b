#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace autotune {

// The words as a POSIX shell would have to be given them.
std::string ShellWords(const std::vector<std::string>& words);

// The reverse: splits at spaces, minds quotes and backslashes, and expands nothing.
// Throws InputError for a quote that is not closed.
std::vector<std::string> SplitWords(std::string_view line);

}  // namespace autotune
