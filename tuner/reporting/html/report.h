#pragma once

#include <filesystem>
#include <string>

#include "tuner/formats/tuned_file.h"

namespace autotune {

// One HTML page, which runs no script and fetches nothing. `path` is how commands name the file.
// Throws InputError where the file is damaged.
std::string FormatReport(const TunedFile& file, const std::filesystem::path& path);

}  // namespace autotune
