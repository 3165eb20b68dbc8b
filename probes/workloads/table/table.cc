#include "probes/workloads/table/table.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string_view>

#include "base/input_error.h"
#include "base/names.h"
#include "base/read_file.h"
#include "base/strings.h"
#include "base/units.h"
#include "probes/workloads/table/csv.h"
#include "search/domain/knob_table.h"
#include "search/domain/knobs.h"

namespace autotune {
namespace {

using Cells = std::map<std::string, std::string, std::less<>>;

bool IsResult(std::string_view column) {
  return column == "status" || column == "message" || column.ends_with("_seconds") ||
         column.ends_with("_bytes") || column.ends_with("_per_second");
}

bool IsKnownColumn(std::string_view cell) {
  const std::string column = CanonicalName(cell);
  return IsResult(column) || FindReservedKnob(column) != nullptr;
}

bool IsMissing(const std::string& cell) {
  static const std::set<std::string> kSpellings{"",     "-",   "na",   "n/a",
                                                "#n/a", "nan", "null", "none"};
  return kSpellings.contains(Lower(cell));
}

class TableReader {
 public:
  explicit TableReader(const std::filesystem::path& path)
      : name_(path.string()),
        csv_(ParseCsv(ReadUserFile(path, kMostFileBytes), name_, IsKnownColumn)) {
    std::vector<std::string> known = ReservedKnobNames();
    known.insert(known.end(), {"step_seconds", "samples_per_second"});
    for (const std::string& cell : csv_.header.cells) {
      const std::string column = CanonicalName(cell);
      if (std::ranges::count(columns_, column) > 0) {
        Fail(csv_.header, fmt::format("the column '{}' appears twice", cell));
      }
      // Taken as a knob of the user's own, a misspelt batch_size would give wrong throughputs.
      const std::string meant = IsKnownColumn(column) ? "" : NearestName(column, known);
      if (!meant.empty() && column.size() > 5 && !HasColumn(meant)) {
        Fail(csv_.header, fmt::format("unknown column '{}'; did you mean '{}'?", cell, meant));
      }
      columns_.push_back(column);
    }
    FindDecimalMarks();
    if (csv_.rows.empty()) Fail(csv_.header, "there are no rows under the header");
    if (std::ranges::all_of(columns_, IsResult)) Fail(csv_.header, "no column is a knob");
  }

  bool HasColumn(const std::string& column) const {
    return std::ranges::count(csv_.header.cells, column, CanonicalName) > 0;
  }

  template <typename Parse>
  auto ReadRows(const Parse& parse) const {
    std::vector<decltype(parse(Cells()))> parsed;
    for (const CsvRow& row : csv_.rows) {
      try {
        Cells cells;
        for (size_t i = 0; i < columns_.size(); ++i) {
          cells[columns_[i]] = columns_[i] == "message" ? row.cells[i] : WithPoint(row.cells[i]);
        }
        parsed.push_back(parse(cells));
      } catch (const InputError& error) {
        Fail(row, error.what());
      }
    }
    return parsed;
  }

 private:
  [[noreturn]] void Fail(const CsvRow& row, const std::string& cause) const {
    throw InputError(fmt::format("{}:{}: {}", name_, row.line, cause));
  }

  // As in 1,234 and 1.234.
  static bool MayBeGrouped(const std::string& cell, char mark) {
    const size_t at = cell.find(mark);
    return at >= 1 && at <= 3 && cell.size() == at + 4 && cell.front() != '0' &&
           std::ranges::count_if(cell, [](unsigned char c) { return std::isdigit(c) == 0; }) == 1;
  }

  static std::string Pointed(std::string cell) {
    std::ranges::replace(cell, ',', '.');
    return cell;
  }

  // From the numbers that can be read in only one way.
  void FindDecimalMarks() {
    for (const CsvRow& row : csv_.rows) {
      for (const std::string& cell : row.cells) {
        const size_t at = cell.find_first_of(".,");
        if (at == std::string::npos || MayBeGrouped(cell, cell[at]) || !ParseNumber(Pointed(cell)))
          continue;
        (cell[at] == ',' ? has_decimal_commas_ : has_decimal_points_) = true;
      }
    }
  }

  // Turns a decimal comma into a point.
  std::string WithPoint(const std::string& cell) const {
    const bool uses_commas = !has_decimal_points_ && (has_decimal_commas_ || csv_.separator == ';');
    const bool doubtful_comma = MayBeGrouped(cell, ',') && !uses_commas;
    if (doubtful_comma || (MayBeGrouped(cell, '.') && has_decimal_commas_)) {
      throw InputError(
          fmt::format("in '{}' the {} may mark decimals or thousands; use one mark for decimals, "
                      "and none for thousands",
                      cell, doubtful_comma ? "comma" : "point"));
    }
    return ParseNumber(Pointed(cell)) ? Pointed(cell) : cell;
  }

  std::string name_;
  Csv csv_;
  std::vector<std::string> columns_;
  bool has_decimal_commas_ = false;
  bool has_decimal_points_ = false;
};

Config ParseConfig(const Cells& cells) {
  Config config;
  for (const auto& [column, cell] : cells) {
    if (IsResult(column)) continue;
    const Knob* knob = FindReservedKnob(column);
    const bool is_one = knob != nullptr && knob->IsOneIfAbsent();
    if (is_one && cell.empty()) {
      config[column] = int64_t{1};
    } else if (is_one || column == knob::kBatchSize ||
               (knob != nullptr && knob->choices.empty() && !cell.empty())) {
      config[column] = ParseKnobValue(column, cell);
    } else if (knob != nullptr && std::ranges::count(knob->choices, CanonicalName(cell)) > 0) {
      config[column] = CanonicalName(cell);
    } else {  // Other tools have other strategies and precisions.
      config[column] = ParseValue(cell);
    }
  }
  return config;
}

std::optional<double> ParseResult(const Cells& cells, std::string_view column) {
  const auto cell = cells.find(column);
  if (cell == cells.end() || IsMissing(cell->second)) return std::nullopt;
  return ParseQuantity(column, cell->second);
}

Status ParseRowStatus(const Cells& cells, bool timed) {
  const auto cell = cells.find("status");
  if (cell == cells.end() || cell->second.empty()) return timed ? Status::kOk : Status::kFailed;
  const std::string word = CanonicalName(cell->second);
  const auto status = word == "oom" ? Status::kOutOfMemory : ParseStatus(word);
  if (!status) {
    throw InputError(
        UnknownName("status", cell->second, {kStatusNames.begin(), kStatusNames.end()}));
  }
  return *status;
}

Measurement ParseRow(const Cells& cells) {
  Measurement row{.config = ParseConfig(cells)};
  for (const MeasurementField& field : kMeasurementFields) {
    row.*field.member = ParseResult(cells, field.name);
  }
  if (row.memory_bytes == 0) row.memory_bytes.reset();
  const auto step = ParseResult(cells, "step_seconds");
  const auto rate = ParseResult(cells, "samples_per_second");
  row.status = ParseRowStatus(cells, step || rate);
  if (!row.ok()) {
    const auto message = cells.find("message");
    const bool given = message != cells.end() && !message->second.empty();
    row.message = given ? message->second : "the table has no time for it";
    return row;
  }
  if ((!step && !rate) || step == 0 || rate == 0) {
    throw InputError("a row that ran needs a step_seconds or samples_per_second above 0");
  }
  const auto samples = static_cast<double>(GlobalBatch(row.config));
  row.step_seconds = step ? *step : samples / rate.value_or(1);
  row.samples_per_second = rate.value_or(samples / row.step_seconds);
  return row;
}

}  // namespace

std::vector<Measurement> ReadTable(const std::filesystem::path& path) {
  const TableReader reader(path);
  if (!reader.HasColumn("step_seconds") && !reader.HasColumn("samples_per_second")) {
    throw InputError(path.string() + " needs a column step_seconds or samples_per_second");
  }
  return reader.ReadRows(ParseRow);
}

std::vector<Config> ReadConfigs(const std::filesystem::path& path) {
  return TableReader(path).ReadRows(ParseConfig);
}

std::string FormatTable(const std::vector<Measurement>& rows) {
  const std::vector<std::string> knobs = KnobsInOrder(rows.front().config);
  std::vector<MeasurementField> fields(kMeasurementFields.begin(), kMeasurementFields.end());
  std::erase_if(fields, [&](const MeasurementField& field) {
    return std::ranges::none_of(rows,
                                [&](const auto& row) { return (row.*field.member).has_value(); });
  });
  std::vector<std::string> header = knobs;
  header.insert(header.end(), {"samples_per_second", "step_seconds"});
  for (const MeasurementField& field : fields) header.emplace_back(field.name);
  header.insert(header.end(), {"status", "message"});

  std::string text = CsvLine(header);
  for (const Measurement& row : rows) {
    std::vector<std::string> cells;
    cells.reserve(header.size());
    for (const std::string& knob : knobs) cells.push_back(Text(row.config, knob));
    for (const double number : {row.samples_per_second, row.step_seconds}) {
      cells.push_back(row.ok() ? fmt::format("{:.6g}", number) : "");
    }
    for (const MeasurementField& field : fields) {
      const std::optional<double>& number = row.*field.member;
      const int digits = field.name.ends_with("_bytes") ? 15 : 6;
      cells.push_back(number ? fmt::format("{:.{}g}", *number, digits) : "");
    }
    cells.insert(cells.end(), {std::string(ToString(row.status)), row.message});
    text += CsvLine(cells);
  }
  return text;
}

}  // namespace autotune
