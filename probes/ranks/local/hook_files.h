#pragma once

#include <filesystem>

namespace autotune {

// Writes the Python files of hook/, which are compiled into the program, to a new folder.
void WriteHook(const std::filesystem::path& folder);

}  // namespace autotune
