#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "search/domain/config.h"
#include "search/domain/finding.h"
#include "search/domain/measurement.h"

// Measurement tables: a row for each config. docs/tables.md has the reference.
namespace autotune {

struct Table {
  std::vector<Measurement> rows;
  std::string columns;  // Some lines that say how each was read.
  std::vector<Finding> warnings;
};

// Both throw InputError, with the file, the line and the cause.
Table ReadTable(const std::filesystem::path& path);
// The knobs alone; results need not be there.
std::vector<Config> ReadConfigs(const std::filesystem::path& path);

std::string FormatTable(const std::vector<Measurement>& rows);

}  // namespace autotune
