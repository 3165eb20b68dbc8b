#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace autotune {

struct CsvRow {
  size_t line = 0;
  std::vector<std::string> cells;
};

struct Csv {
  char separator = ',';
  CsvRow header;                       // A column of row numbers, as pandas writes, has "" here.
  std::vector<CsvRow> rows;            // Each with as many cells as the header.
  std::vector<size_t> lines_of_prose;  // Sentences and a last row of totals.
};

// Reads text separated by commas, semicolons, tabs, bars or spaces. The header is the row with the
// most cells that `is_column` knows; titles above it, comment lines, rules, code fences and empty
// rows and columns are passed over. Throws InputError, with `name` and the line.
Csv ParseCsv(std::string_view text, const std::string& name, bool (*is_column)(std::string_view));

// One line, quoted where needed. Text that a spreadsheet would run gets an apostrophe in front,
// which ParseCsv takes off again.
std::string CsvLine(const std::vector<std::string>& cells);

}  // namespace autotune
