#pragma once

#include <filesystem>
#include <vector>

#include "probes/system/process/process_tree.h"

namespace autotune {

// The folders in which the command's libraries keep downloads, tokenised data and compiled kernels.
// A probe may really write there, so that the next one starts sooner. A folder that may also hold
// the user's own output is never among them.
std::vector<std::filesystem::path> LibraryCaches(const Command& command);

}  // namespace autotune
