#pragma once

#include <filesystem>

namespace autotune {

// Writes the Python files of hook/, which are compiled into the program, to a new folder.
void WriteHook(const std::filesystem::path& folder);

// Returns a folder below this one that holds this version of the hook, for as long as a training
// may need it. Throws if it cannot be written.
std::filesystem::path LastingHook(const std::filesystem::path& parent);

}  // namespace autotune
