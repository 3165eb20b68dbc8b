#include "probes/workloads/table/rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <optional>

#include "base/input_error.h"
#include "base/names.h"
#include "base/strings.h"
#include "base/units.h"
#include "probes/workloads/table/cells.h"
#include "search/domain/aliases.h"
#include "search/domain/knobs.h"
#include "search/domain/parallelism.h"

namespace autotune {
namespace {

using Cells = std::vector<std::string>;

Value ParseKnobCell(const std::string& name, const std::string& cell) {
  const Knob* knob = FindReservedKnob(name);
  if (knob == nullptr) return ParseValue(cell);
  if (knob->IsOneIfAbsent() && cell.empty()) return int64_t{1};
  if (name == knob::kBatchSize || (knob->choices.empty() && !IsMissing(cell)))
    return ParseKnobValue(name, cell);
  const std::string choice = CanonicalName(UsualPrecision(cell));
  // Other tools have other strategies and precisions.
  return std::ranges::count(knob->choices, choice) > 0 ? Value(choice) : ParseValue(cell);
}

int64_t WholeShare(int64_t total, int64_t parts, const Column& column, const char* of) {
  if (total % parts == 0) return total / parts;
  throw InputError(
      fmt::format("'{}' is {}, which is no multiple of {}, {}", column.heading, total, parts, of));
}

// A count of GPUs includes those that share a replica.
void SettleReplicas(const Column& column, Config& config) {
  const int64_t given = Count(config, knob::kReplicas);
  const int64_t devices = given * (column.is_for_each ? Count(config, knob::kNodes) : 1);
  const std::string heading = Lower(column.heading);
  const bool counts_replicas = heading.find("replica") != std::string::npos ||
                               heading.find("parallel") != std::string::npos || heading == "dp";
  const int64_t each = counts_replicas ? 1 : DevicesUsed(config) / given;
  config[knob::kReplicas] = WholeShare(devices, each, column, "the devices of one replica");
}

void SettleGlobalBatch(const Column& column, const std::string& cell, Config& config) {
  const int64_t total = ParseCount(cell, 1, int64_t{1} << 40);
  if (!config.contains(knob::kBatchSize)) {
    config[knob::kBatchSize] =
        WholeShare(total, GlobalBatch(config), column, "the replicas times the accumulation");
  } else if (!config.contains(knob::kAccumulation)) {
    config[knob::kAccumulation] =
        WholeShare(total, GlobalBatch(config), column, "the batch size times the replicas");
  } else if (total != GlobalBatch(config)) {
    throw InputError(fmt::format("'{}' is {}, but batch_size x accumulation x replicas is {}",
                                 column.heading, total, GlobalBatch(config)));
  }
}

class RowReader {
 public:
  RowReader(const TableColumns& columns, const Cells& cells) : columns_(columns), cells_(cells) {}

  Measurement Read() && {
    row_.config = ParseConfig(columns_, cells_);
    for (const MeasurementField& field : kMeasurementFields)
      row_.*field.member = Figure(std::string(field.name));
    if (row_.memory_bytes == 0) row_.memory_bytes.reset();
    std::optional<double> step = Figure("step_seconds");
    std::optional<double> rate = Figure("samples_per_second");
    const std::optional<double> steps = Figure(kStepsPerSecond);
    const std::optional<double> tokens = Figure(kTokensPerSecond);
    if (!step && !rate && steps) step = *steps > 0 ? 1 / *steps : 0;
    if (!step && !rate && tokens) rate = *tokens / TokensOfSample();
    row_.status = ReadStatus(step || rate);
    if (!row_.ok()) {
      row_.message = Cell("message").empty() ? "the table has no time for it" : Cell("message");
      return row_;
    }
    if ((!step && !rate) || step == 0 || rate == 0)
      throw InputError("a row that ran needs a step_seconds or samples_per_second above 0");
    const auto samples = static_cast<double>(GlobalBatch(row_.config));
    row_.step_seconds = step ? *step : samples / rate.value_or(1);
    row_.samples_per_second = rate.value_or(samples / row_.step_seconds);
    if (tokens > 0) row_.tokens_per_second = tokens;
    return row_;
  }

 private:
  std::string Cell(const std::string& name) const {
    const Column* column = FindColumn(columns_, name);
    return column != nullptr ? cells_[column - columns_.data()] : "";
  }

  std::optional<double> Figure(const std::string& name) {
    const std::string cell = Cell(name);
    if (IsMissing(cell)) return std::nullopt;
    if (const auto status = StatusCalled(cell); status && status != Status::kOk) {
      failure_ = status;
      return std::nullopt;
    }
    const Column& column = *FindColumn(columns_, name);
    const double figure = ParseQuantity(name, ParseNumber(cell) > 0 ? cell + column.unit : cell);
    return column.is_for_each ? figure * static_cast<double>(DevicesUsed(row_.config)) : figure;
  }

  double TokensOfSample() const {
    const Column* column = FindLengthColumn(columns_);
    return column != nullptr ? static_cast<double>(ParseCount(Cell(column->name), 1, INT32_MAX))
                             : 1;
  }

  Status ReadStatus(bool is_timed) const {
    const std::string cell = Cell("status");
    const std::optional<Status> status = StatusCalled(cell);
    if (!status && !IsMissing(cell))
      throw InputError(UnknownName("status", cell, {kStatusNames.begin(), kStatusNames.end()}));
    if (failure_ && status.value_or(Status::kOk) == Status::kOk) return *failure_;
    // A tracker calls a run finished whether or not it has logged a speed.
    const bool is_claimed = status && (status != Status::kOk || CanonicalName(cell) == "ok");
    if (is_claimed) return failure_ == Status::kOutOfMemory ? *failure_ : *status;
    return is_timed ? Status::kOk : Status::kFailed;
  }

  const TableColumns& columns_;
  const Cells& cells_;
  Measurement row_;
  std::optional<Status> failure_;  // A word such as "OOM" stands in place of a figure.
};

}  // namespace

Config ParseConfig(const TableColumns& columns, const Cells& cells) {
  Config config;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].role == Role::kKnob || columns[i].role == Role::kOwnKnob)
      config[columns[i].name] = ParseKnobCell(columns[i].name, cells[i]);
  }
  if (const Column* replicas = FindColumn(columns, knob::kReplicas))
    SettleReplicas(*replicas, config);
  for (size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].role == Role::kGlobalBatch) SettleGlobalBatch(columns[i], cells[i], config);
  }
  return config;
}

Measurement ParseRow(const TableColumns& columns, const Cells& cells) {
  return RowReader(columns, cells).Read();
}

const Column* FindLengthColumn(const TableColumns& columns) {
  for (const char* name : {"seq_len", "seq_length", "sequence_length", "max_seq_len",
                           "max_seq_length", "block_size", "context_length"}) {
    if (const Column* column = FindColumn(columns, name)) return column;
  }
  return nullptr;
}

}  // namespace autotune
