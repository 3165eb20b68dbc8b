#pragma once

#include <filesystem>
#include <string>

namespace autotune {

// The path that an argument may name: all of it, or what follows its `=`.
std::filesystem::path PathIn(const std::string& argument);

bool IsWithin(const std::filesystem::path& path, const std::filesystem::path& folder);

}  // namespace autotune
