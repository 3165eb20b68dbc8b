#include "probes/workloads/table/columns.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <regex>
#include <set>

#include "base/input_error.h"
#include "base/names.h"
#include "base/strings.h"
#include "probes/workloads/table/cells.h"
#include "search/domain/knobs.h"

namespace autotune {
namespace {

bool IsKnob(const Column& column) {
  return column.role == Role::kKnob || column.role == Role::kOwnKnob;
}

bool IsPassedOver(const Column& column) {
  return column.role == Role::kLabel || column.role == Role::kScore ||
         column.role == Role::kRunTime;
}

void MakeOwnKnob(Column& column) {
  column = {.heading = column.heading, .name = CanonicalName(WithoutMarkup(column.heading))};
}

// What the cells of one column are like. Those that are missing do not count.
struct Contents {
  size_t cells = 0;
  size_t numbers = 0;
  size_t whole_numbers = 0;
  size_t dates = 0;
  size_t statuses = 0;
  size_t distinct = 0;
  double least = INFINITY;

  bool is_numeric() const { return 2 * numbers >= cells; }
};

Contents ContentsOf(const Csv& csv, size_t place, Role role) {
  constexpr size_t kDateLength = 10;
  static const std::regex kDate(R"(\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{4}.*)");
  Contents contents;
  std::set<std::string_view> distinct;
  for (const CsvRow& row : csv.rows) {
    const std::string& cell = row.cells[place];
    distinct.insert(cell);
    if (IsMissing(cell)) continue;
    ++contents.cells;
    const std::string plain = ReplaceAll(ReplaceAll(cell, ",", "."), " ", "");
    const bool has_sign = role == Role::kScore && (plain.ends_with('%') || plain.ends_with('x'));
    if (const auto number = ParseNumber(plain.substr(0, plain.size() - has_sign))) {
      ++contents.numbers;
      contents.whole_numbers += *number == std::floor(*number);
      contents.least = std::min(contents.least, *number);
    } else {
      contents.dates += std::regex_match(cell.substr(0, kDateLength), kDate);
      contents.statuses += StatusCalled(cell).has_value();
    }
  }
  contents.distinct = distinct.size();
  return contents;
}

// A heading may only resemble a known one, as "GPU" does above names of cards.
void HoldAgainstCells(Column& column, const Contents& contents) {
  if (column.is_exact) return;
  if (column.role == Role::kKnob) {
    const auto least = static_cast<double>(FindKnob(column.name)->least);
    if (!contents.is_numeric() || contents.least < least) MakeOwnKnob(column);
  } else if (column.role == Role::kScore && !contents.is_numeric()) {
    column.role = Role::kOwnKnob;
  } else if (column.role == Role::kStatus && contents.statuses < contents.cells) {
    MakeOwnKnob(column);
  } else if (column.name == "memory_bytes" && column.unit.empty() && contents.numbers > 0) {
    column.role = Role::kLabel;  // Nothing tells the unit.
  }
  const bool has_dates = contents.cells > 0 && contents.dates == contents.cells;
  if (column.role == Role::kOwnKnob && has_dates) column.role = Role::kLabel;
}

// The lower, the surer it is that the column means what it was taken for.
int DoubtOfHeading(const Column& column) {
  const bool is_of_each = Lower(column.heading).find("per") != std::string::npos;
  if (column.role == Role::kKnob && column.name == knob::kBatchSize && is_of_each) return 1;
  return column.is_exact ? 0 : 2;
}

void SettleRivals(TableColumns& columns) {
  std::map<std::string, Column*> holders;
  for (Column& column : columns) {
    if (IsPassedOver(column)) continue;
    const auto [holder, is_first] = holders.try_emplace(column.name, &column);
    if (is_first) continue;
    Column* loser = &column;
    if (CanonicalName(column.heading) == CanonicalName(holder->second->heading))
      throw InputError(fmt::format("the column '{}' appears twice", column.heading));
    if (DoubtOfHeading(column) < DoubtOfHeading(*holder->second)) std::swap(loser, holder->second);
    if (IsKnob(*loser)) MakeOwnKnob(*loser);
    if (!IsKnob(*loser) || loser->name == holder->first) loser->role = Role::kLabel;
  }
}

// Taken as a knob of the user's own, a misspelt batch_size would give wrong throughputs.
void RefuseNearMisses(const TableColumns& columns) {
  constexpr size_t kShortest = 6;
  std::vector<std::string> known = ReservedKnobNames();
  known.insert(known.end(), {"step_seconds", "samples_per_second"});
  for (const Column& column : columns) {
    if (column.role != Role::kOwnKnob || column.name.size() < kShortest) continue;
    const std::string meant = NearestName(column.name, known);
    if (!meant.empty() && FindColumn(columns, meant) == nullptr)
      throw InputError(
          fmt::format("unknown column '{}'; did you mean '{}'?", column.heading, meant));
  }
}

// True if the knobs other than the suspects give each row a config of its own.
bool OthersTellRowsApart(const Csv& csv, const TableColumns& columns,
                         const std::set<size_t>& suspects) {
  std::set<std::string> configs;
  for (const CsvRow& row : csv.rows) {
    std::string config;
    for (size_t i = 0; i < columns.size(); ++i) {
      if (IsKnob(columns[i]) && !suspects.contains(i)) config += row.cells[i] + '\n';
    }
    if (!configs.insert(config).second) return false;
  }
  return true;
}

// A word or a fraction that is new in each of many rows names that row, or is one of its results.
// A tracker also exports every setting that was never varied.
void PassOverByCells(const Csv& csv, const std::vector<Contents>& contents, TableColumns& columns) {
  constexpr size_t kManyRows = 6;
  constexpr size_t kManyConstants = 10;
  std::set<size_t> unique;
  std::set<size_t> constant;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].role != Role::kOwnKnob || FindKnob(columns[i].name) != nullptr) continue;
    const Contents& own = contents[i];
    if (own.distinct == 1) constant.insert(i);
    if (own.distinct >= std::max(kManyRows, own.cells) && own.whole_numbers < own.cells)
      unique.insert(i);
  }
  if (!unique.empty() && !OthersTellRowsApart(csv, columns, unique)) unique.clear();
  if (constant.size() >= kManyConstants) unique.merge(constant);
  for (const size_t place : unique) columns[place].role = Role::kLabel;
}

std::string HowRead(const Column& column) {
  if (column.role == Role::kGlobalBatch) return "the global batch";
  std::string text = column.name;
  if (column.is_for_each) text += column.role == Role::kKnob ? " on each node" : " of each device";
  if (!column.is_exact && column.name == knob::kBatchSize) text += " of each replica";
  return column.unit.empty() ? text : fmt::format("{}, in {}", text, column.unit);
}

}  // namespace

TableColumns SettleColumns(const Csv& csv) {
  TableColumns columns;
  std::vector<Contents> contents;
  for (size_t i = 0; i < csv.header.cells.size(); ++i) {
    Column& column = columns.emplace_back(ReadHeading(csv.header.cells[i]));
    contents.push_back(column.is_exact ? Contents() : ContentsOf(csv, i, column.role));
    HoldAgainstCells(column, contents.back());
  }
  SettleRivals(columns);
  RefuseNearMisses(columns);
  PassOverByCells(csv, contents, columns);
  // Where nothing else tells the rows apart, their names do.
  const bool has_knobs = std::ranges::any_of(
      columns, [](const Column& each) { return IsKnob(each) || each.role == Role::kGlobalBatch; });
  const auto names = std::ranges::find_if(columns, [](const Column& column) {
    return column.role == Role::kLabel && !column.name.empty();
  });
  if (!has_knobs && names != columns.end()) names->role = Role::kOwnKnob;
  return columns;
}

const Column* FindColumn(const TableColumns& columns, const std::string& name) {
  const auto found = std::ranges::find_if(
      columns, [&](const Column& column) { return !IsPassedOver(column) && column.name == name; });
  return found != columns.end() ? &*found : nullptr;
}

std::string DescribeColumns(const TableColumns& columns) {
  std::vector<std::string> read;
  std::vector<std::string> own;
  std::vector<std::string> passed_over;
  for (const Column& column : columns) {
    const std::string quoted =
        column.heading.empty() ? "the row numbers" : "'" + column.heading + "'";
    if (IsPassedOver(column)) {
      passed_over.push_back(quoted);
    } else if (column.role == Role::kOwnKnob && FindKnob(column.name) == nullptr) {
      own.push_back(column.heading == column.name ? quoted : quoted + " as " + column.name);
    } else {
      read.push_back(column.heading == column.name ? column.name
                                                   : quoted + " as " + HowRead(column));
    }
  }
  std::string text;
  for (const auto& [title, names] : {std::pair{"columns read", &read},
                                     {"columns taken as knobs of your own", &own},
                                     {"columns passed over", &passed_over}}) {
    if (!names->empty()) text += fmt::format("{}: {}\n", title, fmt::join(*names, "; "));
  }
  return text;
}

}  // namespace autotune
