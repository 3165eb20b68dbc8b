#pragma once

#include <filesystem>
#include <string>

// A model that the user saved. Each function throws InputError.

namespace autotune {

// Says what the file is instead, and what to do.
void RequireTorchScript(const std::filesystem::path& path);

// "3x224x224", "128:int64" or "128:int64:30522" in the form that the worker reads.
std::string ParseInputSpec(const std::string& text);

}  // namespace autotune
