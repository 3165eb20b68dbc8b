#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "search/domain/config.h"
#include "search/domain/observed.h"
#include "search/domain/parallelism.h"
#include "search/domain/statistics.h"

namespace autotune {

enum class Status : uint8_t { kOk, kOutOfMemory, kTimeout, kNonFinite, kFailed };

inline constexpr std::array<std::string_view, 5> kStatusNames{"ok", "out_of_memory", "timeout",
                                                              "non_finite", "failed"};

std::string_view ToString(Status status);
std::optional<Status> ParseStatus(std::string_view text);

// What one probe found. A failure is a result too. What was not measured is absent.
struct Measurement {
  Config config;
  Status status = Status::kOk;
  std::string message;  // Why it is not ok.

  double samples_per_second = 0;     // This and step_seconds are valid only if ok.
  std::optional<Interval> interval;  // 95%, of samples_per_second.
  double step_seconds = 0;
  std::optional<double> input_seconds;
  std::optional<double> compute_seconds;
  std::optional<double> sync_seconds;
  std::optional<double> update_seconds;
  // The peak: per GPU, or of all processes together on a CPU. Out of memory, a lower bound.
  std::optional<double> memory_bytes;
  std::optional<double> host_memory_bytes;
  std::optional<double> compile_seconds;  // In all, and no part of the step.
  std::optional<double> wall_seconds;     // What the probe cost.
  // The part of a start that it did not pay for, since it ran in the processes of an earlier trial.
  std::optional<double> spared_seconds;
  std::optional<int64_t> steps_seen;  // Warm-up included.
  Observed observed;

  bool ok() const { return status == Status::kOk; }
};

// The one that was observed, where there is one: a command need not do as its config says.
inline int64_t GlobalBatch(const Measurement& result) {
  return result.observed.global_batch.value_or(GlobalBatch(result.config));
}

// The optional numbers, under the one name that each has in JSON, YAML and CSV.
struct MeasurementField {
  std::string_view name;
  std::optional<double> Measurement::* member;

  std::string stem() const { return std::string(name.substr(0, name.rfind('_'))); }
};
inline constexpr std::array<MeasurementField, 8> kMeasurementFields{{
    {"input_seconds", &Measurement::input_seconds},
    {"compute_seconds", &Measurement::compute_seconds},
    {"sync_seconds", &Measurement::sync_seconds},
    {"update_seconds", &Measurement::update_seconds},
    {"memory_bytes", &Measurement::memory_bytes},
    {"host_memory_bytes", &Measurement::host_memory_bytes},
    {"compile_seconds", &Measurement::compile_seconds},
    {"wall_seconds", &Measurement::wall_seconds},
}};
inline constexpr auto kPhaseFields = std::span(kMeasurementFields).first<4>();

// One result from at least two good runs of a config in separate processes: mean times, an interval
// from the spread between the runs, the highest memory and the total cost.
Measurement Pool(std::span<const Measurement> runs);

}  // namespace autotune
