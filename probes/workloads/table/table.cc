#include "probes/workloads/table/table.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>

#include "base/input_error.h"
#include "base/read_file.h"
#include "probes/workloads/table/cells.h"
#include "probes/workloads/table/columns.h"
#include "probes/workloads/table/csv.h"
#include "probes/workloads/table/rows.h"
#include "search/domain/knobs.h"

namespace autotune {
namespace {

bool IsKnownColumn(std::string_view cell) {
  const Role role = ReadHeading(cell).role;
  return role != Role::kOwnKnob && role != Role::kLabel && role != Role::kScore;
}

bool HoldsValues(const Column& column) {
  return column.role == Role::kKnob || column.role == Role::kOwnKnob ||
         column.role == Role::kGlobalBatch || column.role == Role::kResult;
}

class TableReader {
 public:
  explicit TableReader(const std::filesystem::path& path)
      : name_(path.string()),
        csv_(ParseCsv(ReadUserFile(path, kMostFileBytes), name_, IsKnownColumn)),
        style_(csv_.separator) {
    if (csv_.rows.empty()) Fail(csv_.header, "there are no rows under the header");
    for (size_t i = 0; i < csv_.header.cells.size(); ++i) {
      const Role role = ReadHeading(csv_.header.cells[i]).role;
      for (CsvRow& row : csv_.rows) {
        if (role != Role::kMessage) row.cells[i] = WithoutMarkup(row.cells[i]);
        if (role == Role::kResult) row.cells[i] = BareFigure(row.cells[i]);
        if (role != Role::kMessage && role != Role::kLabel) style_.LearnFrom(row.cells[i]);
      }
    }
    try {
      columns_ = SettleColumns(csv_);
    } catch (const InputError& error) {
      Fail(csv_.header, error.what());
    }
  }

  const TableColumns& columns() const { return columns_; }
  const std::vector<size_t>& lines_of_prose() const { return csv_.lines_of_prose; }
  bool Has(const std::string& name) const { return FindColumn(columns_, name) != nullptr; }

  void RequireSpeed() const {
    if (Has("step_seconds") || Has("samples_per_second") || Has(kStepsPerSecond) ||
        Has(kTokensPerSecond)) {
      return;
    }
    const auto starts_like_header = [](const CsvRow& row) {
      return IsKnownColumn(row.cells.front());
    };
    if (std::ranges::any_of(csv_.rows, starts_like_header))
      Fail(csv_.header,
           "the headings run down its side; turn the table, so that each config is a row");
    const auto time = std::ranges::find(columns_, Role::kRunTime, &Column::role);
    Fail(csv_.header,
         time == columns_.end()
             ? fmt::format("it needs a column step_seconds or samples_per_second, and has '{}'",
                           fmt::join(csv_.header.cells, "', '"))
             : fmt::format("'{}' is the time of a whole run or an epoch, and nothing says how many "
                           "samples were trained in it. Add a column samples_per_second, with "
                           "those samples divided by that time. If it is the time of one step, "
                           "name it step_seconds",
                           time->heading));
  }

  template <typename Parsed>
  std::vector<Parsed> ReadRows(Parsed (*parse)(const TableColumns&,
                                               const std::vector<std::string>&)) const {
    constexpr int kMostKnobs = 100;
    const auto knobs = std::ranges::count_if(columns_, [](const Column& column) {
      return HoldsValues(column) && column.role != Role::kResult;
    });
    if (knobs == 0) Fail(csv_.header, "no column is a knob");
    if (knobs > kMostKnobs)
      Fail(csv_.header, fmt::format("more than the limit of {} columns are knobs", kMostKnobs));
    std::vector<Parsed> parsed;
    for (const CsvRow& row : csv_.rows) {
      try {
        std::vector<std::string> cells = row.cells;
        for (size_t i = 0; i < cells.size(); ++i) {
          if (HoldsValues(columns_[i])) cells[i] = style_.Plain(cells[i]);
        }
        parsed.push_back(parse(columns_, cells));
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

  std::string name_;
  Csv csv_;
  NumberStyle style_;
  TableColumns columns_;
};

// The time of a step becomes a speed through the samples of a step, so a factor of those that was
// not recognised would let the row with the least work win.
void WarnOfUnknownFactors(const TableReader& reader, Table& table) {
  if (reader.Has("samples_per_second") ||
      !(reader.Has("step_seconds") || reader.Has(kStepsPerSecond)))
    return;
  std::vector<std::string> suspects;
  for (const Column& column : reader.columns()) {
    if (column.role != Role::kOwnKnob || FindKnob(column.name) != nullptr) continue;
    const auto is_other_count = [&](const Measurement& row) {
      const int64_t count = Count(row.config, column.name, -1);
      return count >= 0 && count != Count(table.rows.front().config, column.name, -1);
    };
    if (std::ranges::any_of(table.rows, is_other_count)) suspects.push_back(column.heading);
  }
  if (suspects.empty()) return;
  table.warnings.push_back(
      {"unknown_columns",
       fmt::format("The table gives the time of a step, and a step is taken to have batch_size x "
                   "accumulation x replicas samples. If '{}' changes the work of a step, the "
                   "slowest row may look the fastest. Then rename that column, or add "
                   "samples_per_second.",
                   fmt::join(suspects, "' or '"))});
}

}  // namespace

Table ReadTable(const std::filesystem::path& path) {
  const TableReader reader(path);
  reader.RequireSpeed();
  Table table{reader.ReadRows(ParseRow), DescribeColumns(reader.columns())};
  if (!reader.lines_of_prose().empty())
    table.columns +=
        fmt::format("lines passed over: {}\n", fmt::join(reader.lines_of_prose(), ", "));
  WarnOfUnknownFactors(reader, table);
  const bool has_only_tokens = !reader.Has("step_seconds") && !reader.Has("samples_per_second") &&
                               !reader.Has(kStepsPerSecond);
  if (has_only_tokens && FindLengthColumn(reader.columns()) == nullptr) {
    table.warnings.push_back(
        {"tokens_as_samples",
         "The table gives tokens a second and not the length of a sample, so each token counts as "
         "a sample, and the times of a step are too short by that length. Add a column seq_len."});
  }
  return table;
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
