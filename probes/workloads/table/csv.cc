#include "probes/workloads/table/csv.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "base/input_error.h"
#include "base/strings.h"

namespace autotune {
namespace {

constexpr size_t kMostLinesAboveHeader = 50;
constexpr size_t kMostRows = 100'000;
constexpr size_t kMostColumns = 100;

bool LooksLikeFormula(std::string_view cell) {
  const size_t first = cell.find_first_not_of('\'');
  return first != std::string_view::npos &&
         std::string_view("=+-@").find(cell[first]) != std::string_view::npos && !ParseNumber(cell);
}

// A spreadsheet's errors start with # too, and a row that holds one must not vanish.
bool IsComment(std::string_view line) {
  return line.starts_with('#') &&
         std::ranges::none_of(
             std::array{"#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"},
             [&](const char* error) { return line.starts_with(error); });
}

class Reader {
 public:
  Reader(std::string_view text, char separator) : rest_(text), separator_(separator) {}

  bool done() const { return rest_.empty(); }
  bool in_open_quote() const { return quoted_; }

  CsvRow Next() {
    constexpr size_t kLongestIndent = 100;
    CsvRow row{line_, {""}};
    const bool comment = IsComment(rest_);
    while (!rest_.empty()) {
      const char c = Take();
      std::string& cell = row.cells.back();
      if (c == '\n' && !quoted_) break;
      if (comment) continue;
      if (c == '"' && quoted_ && rest_.starts_with('"')) {
        cell += Take();
      } else if (c == '"' && (quoted_ || (cell.size() < kLongestIndent && Trim(cell).empty()))) {
        quoted_ = !quoted_;
      } else if (c == separator_ && !quoted_) {
        // Past the limit, only enough is kept to tell whether anything stands there.
        if (row.cells.size() <= kMostColumns) row.cells.emplace_back();
      } else {
        cell += c;
      }
    }
    for (std::string& cell : row.cells) {
      cell = std::string(Trim(cell));
      if (cell.starts_with('\'') && LooksLikeFormula(cell)) cell.erase(0, 1);
    }
    while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
    return row;
  }

 private:
  char Take() {
    const char c = rest_.front();
    rest_.remove_prefix(1);
    if (c == '\n') ++line_;
    return c;
  }

  std::string_view rest_;
  char separator_;
  size_t line_ = 1;
  bool quoted_ = false;
};

// Empty rows, and the rule under the header of a Markdown table.
bool IsBlank(const CsvRow& row) {
  return std::ranges::all_of(row.cells, [](const std::string& cell) {
    return cell.find_first_not_of("-:") == std::string::npos;
  });
}

Csv ReadBody(Reader& reader, Csv csv, const std::string& name) {
  const std::vector<std::string> header = csv.header.cells;
  if (header.size() > kMostColumns) {
    throw InputError(fmt::format("{}:{}: there are more than the limit of {} columns", name,
                                 csv.header.line, kMostColumns));
  }
  std::erase(csv.header.cells, "");
  while (!reader.done()) {
    const CsvRow row = reader.Next();
    const auto fail = [&](const std::string& cause) {
      throw InputError(fmt::format("{}:{}: {}", name, row.line, cause));
    };
    if (reader.in_open_quote()) fail("a quotation mark is never closed");
    if (IsBlank(row) || row.cells == header) continue;
    if (csv.rows.size() == kMostRows)
      fail(fmt::format("there are more than the limit of {} rows", kMostRows));
    CsvRow kept{row.line, {}};
    kept.cells.reserve(csv.header.cells.size());
    for (size_t i = 0; i < std::max(header.size(), row.cells.size()); ++i) {
      const std::string cell = i < row.cells.size() ? row.cells[i] : "";
      if (i < header.size() && !header[i].empty()) {
        kept.cells.push_back(cell);
      } else if (!cell.empty()) {
        fail(fmt::format("'{}' stands in column {}, which has no name", cell, i + 1));
      }
    }
    csv.rows.push_back(std::move(kept));
  }
  return csv;
}

}  // namespace

Csv ParseCsv(std::string_view text, const std::string& name, bool (*is_column)(std::string_view)) {
  std::optional<Reader> best;
  Csv csv;
  std::ptrdiff_t most_known = 0;
  for (const char separator : {',', ';', '\t', '|'}) {
    Reader reader(text, separator);
    for (size_t i = 0; i < kMostLinesAboveHeader && !reader.done(); ++i) {
      const CsvRow row = reader.Next();
      const std::ptrdiff_t known = std::ranges::count_if(row.cells, is_column);
      if (known > most_known) {
        most_known = known;
        best = reader;
        csv = {separator, row, {}};
      }
    }
  }
  if (!best) {
    throw InputError(fmt::format(
        "{} has no header row with a known column, such as batch_size or step_seconds", name));
  }
  return ReadBody(*best, csv, name);
}

std::string CsvLine(const std::vector<std::string>& cells) {
  std::string line;
  for (size_t i = 0; i < cells.size(); ++i) {
    const std::string cell = (LooksLikeFormula(cells[i]) ? "'" : "") + cells[i];
    if (i > 0) line += ',';
    if (cell.find_first_of(",;\t\"\r\n#") == std::string::npos) {
      line += cell;
      continue;
    }
    line += '"';
    for (const char c : cell) line.append(c == '"' ? 2 : 1, c);
    line += '"';
  }
  return line + '\n';
}

}  // namespace autotune
