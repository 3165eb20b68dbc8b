#include "probes/workloads/table/csv.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <optional>
#include <set>
#include <utility>

#include "base/input_error.h"
#include "base/names.h"
#include "base/strings.h"

namespace autotune {
namespace {

constexpr size_t kMostLinesAboveHeader = 50;
constexpr size_t kMostRows = 100'000;
constexpr size_t kMostColumns = 1000;
constexpr size_t kMostCells = 10'000'000;
// As separators, these stand for any run of spaces, and for one of two or more.
constexpr char kSpaces = ' ';
constexpr char kGaps = '\0';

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

  bool at_comment() const { return IsComment(rest_); }

  // A header such as "#GPUs | time" looks like a comment.
  CsvRow Next(bool reads_comment = false) {
    constexpr size_t kLongestIndent = 100;
    CsvRow row{line_, {""}};
    const bool comment = !reads_comment && (at_comment() || rest_.starts_with("```"));
    while (!rest_.empty()) {
      const char c = Take();
      std::string& cell = row.cells.back();
      if (c == '\n' && !quoted_) break;
      if (comment) continue;
      if (c == '"' && quoted_ && rest_.starts_with('"')) {
        cell += Take();
      } else if (c == '"' && (quoted_ || (cell.size() < kLongestIndent && Trim(cell).empty()))) {
        quoted_ = !quoted_;
      } else if (!quoted_ && Separates(c, cell)) {
        // Past the limit, only enough is kept to tell whether anything stands there.
        if (row.cells.size() <= kMostColumns) row.cells.emplace_back();
      } else if (c != ' ' || quoted_ || !cell.empty()) {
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
  bool Separates(char c, const std::string& cell) const {
    if (separator_ != kSpaces && separator_ != kGaps) return c == separator_;
    const bool is_gap = c == '\t' || (c == ' ' && (separator_ == kSpaces || cell.ends_with(' ')));
    return is_gap && !cell.empty();
  }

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

// Empty rows, and the rules that are drawn between rows.
bool IsBlank(const CsvRow& row) {
  return std::ranges::all_of(row.cells, [](const std::string& cell) {
    return cell.find_first_not_of("-:+= ") == std::string::npos;
  });
}

// Such as the sentence under a table that was pasted from a forum.
bool IsProse(const CsvRow& row, const Csv& csv) {
  constexpr int kLeastSpaces = 2;
  const auto has_digit = [](const std::string& cell) {
    return !cell.empty() && std::isdigit(static_cast<unsigned char>(cell.front())) != 0;
  };
  if (csv.separator == kSpaces) return std::ranges::none_of(row.cells, has_digit);
  return row.cells.size() == 1 && csv.header.cells.size() > 1 && !has_digit(row.cells.front()) &&
         (csv.separator == '|' || std::ranges::count(row.cells.front(), ' ') >= kLeastSpaces);
}

// A spreadsheet's last row may sum up the others. Taken for a run, it would be the fastest.
bool IsSummary(const CsvRow& row) {
  static const std::set<std::string> kWords{"total",   "totals", "grandtotal", "sum",
                                            "average", "avg",    "mean"};
  const auto first = std::ranges::find_if_not(row.cells, &std::string::empty);
  return first != row.cells.end() && kWords.contains(LettersAndDigits(*first));
}

// pandas prints no heading above its row numbers, and with spaces between the cells nothing shows
// that one is missing.
void MakeRoomForRowNumbers(Csv& csv) {
  const auto has_one_more = [&](const CsvRow& row) {
    return row.cells.size() == csv.header.cells.size() + 1 && ParseNumber(row.cells.front());
  };
  const bool is_spaced = csv.separator == kSpaces || csv.separator == kGaps;
  if (is_spaced && std::ranges::all_of(csv.rows, has_one_more))
    csv.header.cells.insert(csv.header.cells.begin(), "");
}

// Unnamed columns go, but for one of row numbers before the others.
void SquareUp(Csv& csv, const std::string& name) {
  const std::vector<std::string> header = csv.header.cells;
  const auto first =
      static_cast<size_t>(std::ranges::find_if_not(header, &std::string::empty) - header.begin());
  const bool is_numbered = first > 0 && std::ranges::all_of(csv.rows, [&](const CsvRow& row) {
                             return row.cells.size() >= first && !row.cells[first - 1].empty();
                           });
  const auto is_kept = [&](size_t i) {
    return i < header.size() && (!header[i].empty() || (is_numbered && i + 1 == first));
  };
  const bool is_spaced = csv.separator == kSpaces || csv.separator == kGaps;
  const auto square = [&](CsvRow& row) {
    if (is_spaced && row.cells.size() != header.size()) {
      throw InputError(fmt::format(
          "{}:{}: this row has {} cells and the header has {}. With only spaces between them, "
          "nothing shows which belong together; put commas or bars between the columns",
          name, row.line, row.cells.size(), header.size()));
    }
    row.cells.resize(std::max(header.size(), row.cells.size()));
    std::vector<std::string> kept;
    for (size_t i = 0; i < row.cells.size(); ++i) {
      if (is_kept(i)) {
        kept.push_back(std::move(row.cells[i]));
      } else if (!row.cells[i].empty()) {
        throw InputError(fmt::format("{}:{}: '{}' stands in column {}, which has no name", name,
                                     row.line, row.cells[i], i + 1));
      }
    }
    row.cells = std::move(kept);
  };
  square(csv.header);
  std::ranges::for_each(csv.rows, square);
}

Csv ReadBody(Reader& reader, Csv csv, const std::string& name) {
  if (csv.header.cells.size() > kMostColumns) {
    throw InputError(fmt::format("{}:{}: there are more than the limit of {} columns", name,
                                 csv.header.line, kMostColumns));
  }
  size_t cells = 0;
  while (!reader.done()) {
    CsvRow row = reader.Next();
    const auto fail = [&](const std::string& cause) {
      throw InputError(fmt::format("{}:{}: {}", name, row.line, cause));
    };
    if (reader.in_open_quote()) fail("a quotation mark is never closed");
    if (IsBlank(row) || row.cells == csv.header.cells) continue;
    if (csv.rows.size() + csv.lines_of_prose.size() == kMostRows)
      fail(fmt::format("there are more than the limit of {} rows", kMostRows));
    cells += std::max(row.cells.size(), csv.header.cells.size());
    if (cells > kMostCells)
      fail(fmt::format("there are more than the limit of {} cells", kMostCells));
    if (IsProse(row, csv)) {
      csv.lines_of_prose.push_back(row.line);
    } else {
      csv.rows.push_back(std::move(row));
    }
  }
  // A knob of the user's own may have such a value too, but then hardly in the last row alone.
  if (csv.rows.size() > 2 && IsSummary(csv.rows.back()) &&
      std::ranges::count_if(csv.rows, IsSummary) == 1) {
    csv.lines_of_prose.push_back(csv.rows.back().line);
    csv.rows.pop_back();
  }
  MakeRoomForRowNumbers(csv);
  SquareUp(csv, name);
  return csv;
}

// A terminal's tables are drawn with these, where Markdown has bars and hyphens.
std::string WithPlainLines(std::string text) {
  if (text.find("│") == std::string::npos) return text;
  for (const char* bar : {"│", "┃", "║"}) text = ReplaceAll(text, bar, "|");
  for (const char* rule :
       {"─", "━", "═", "┌", "┬", "┐", "├", "┼", "┤", "└", "┴", "┘", "┏", "┳", "┓", "┡",
        "╇", "┩", "╭", "╮", "╰", "╯", "╒", "╤", "╕", "╞", "╪", "╡", "╘", "╧", "╛"}) {
    text = ReplaceAll(text, rule, "-");
  }
  return text;
}

}  // namespace

Csv ParseCsv(std::string_view text, const std::string& name, bool (*is_column)(std::string_view)) {
  const std::string plain = WithPlainLines(std::string(text));
  std::optional<Reader> best;
  Csv csv;
  double most_known = 0;
  for (const char separator : {',', ';', '\t', '|', kGaps, kSpaces}) {
    // Split at its spaces, a title may well have more known words than the header has.
    if ((separator == kGaps || separator == kSpaces) && csv.header.cells.size() > 1) break;
    Reader reader(plain, separator);
    for (size_t i = 0; i < kMostLinesAboveHeader && !reader.done(); ++i) {
      const bool is_comment = reader.at_comment();
      // A comment may have a quotation mark that is never closed.
      const CsvRow row = Reader(reader).Next(/*reads_comment=*/true);
      reader.Next();
      const auto known = static_cast<double>(std::ranges::count_if(row.cells, is_column));
      // A real header comes before a comment, and before a title that is one known word.
      const double rank = known - (is_comment || row.cells.size() == 1 ? 0.5 : 0);
      if (rank > most_known && (!is_comment || known > 1)) {
        most_known = rank;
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
