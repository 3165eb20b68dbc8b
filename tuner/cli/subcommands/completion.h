#pragma once

#include <string>
#include <vector>

namespace autotune {

// `autotune complete WORD...`, which the shells' scripts call: prints what the last word may
// become, a line each. Where it prints nothing, they offer files.
void PrintCompletions(const std::vector<std::string>& words);

}  // namespace autotune
