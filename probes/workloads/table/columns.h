#pragma once

#include <string>
#include <vector>

#include "probes/workloads/table/csv.h"
#include "probes/workloads/table/headings.h"

namespace autotune {

using TableColumns = std::vector<Column>;

// Decides what each column holds, from its heading and its cells. No two columns that are read have
// the same name. Throws InputError for a heading that is repeated or misspelt.
TableColumns SettleColumns(const Csv& csv);

// Null if no column that is read has this name.
const Column* FindColumn(const TableColumns& columns, const std::string& name);

// Says how each column was read, in a few lines.
std::string DescribeColumns(const TableColumns& columns);

}  // namespace autotune
