#pragma once

#include <sys/types.h>

#include <filesystem>
#include <vector>

namespace autotune {

// The files that the processes below `root` would remove as they end, and leave if they are killed.
std::vector<std::filesystem::path> LeftIfKilled(pid_t root);

}  // namespace autotune
