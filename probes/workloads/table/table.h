#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "search/domain/config.h"
#include "search/domain/measurement.h"

// Measurement tables: CSV with a row for each config. docs/formats.md has the reference.
namespace autotune {

// Both throw InputError, with the file, the line and the cause.
std::vector<Measurement> ReadTable(const std::filesystem::path& path);
// The knobs alone; results need not be there.
std::vector<Config> ReadConfigs(const std::filesystem::path& path);

std::string FormatTable(const std::vector<Measurement>& rows);

}  // namespace autotune
