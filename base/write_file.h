#pragma once

#include <filesystem>
#include <string_view>

namespace autotune {

// Throws InputError unless ReplaceFile could write here. Changes nothing.
void RequireWritable(const std::filesystem::path& path);

// All or nothing: a failure leaves the earlier file as it was. Throws InputError.
void ReplaceFile(const std::filesystem::path& path, std::string_view content);

}  // namespace autotune
