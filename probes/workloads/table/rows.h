#pragma once

#include <string>
#include <vector>

#include "probes/workloads/table/columns.h"
#include "search/domain/config.h"
#include "search/domain/measurement.h"

namespace autotune {

// Each takes a cell for each column, with its number made plain, and throws InputError.
Config ParseConfig(const TableColumns& columns, const std::vector<std::string>& cells);
Measurement ParseRow(const TableColumns& columns, const std::vector<std::string>& cells);

// The column that gives the tokens of a sample, or null.
const Column* FindLengthColumn(const TableColumns& columns);

}  // namespace autotune
