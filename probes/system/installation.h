#pragma once

#include <filesystem>

namespace autotune {

std::filesystem::path OwnProgram();

// Where an installation keeps what is its own. A build tree has no such folder.
std::filesystem::path PrivateFolder();

}  // namespace autotune
