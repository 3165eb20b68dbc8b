#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <vector>
#include "search/domain/config.h"
#include "search/domain/observed.h"
#include "search/domain/parallelism.h"
#include "search/domain/slow_line.h"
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

  // This and step_seconds are valid only if ok. The rate counts all that recurs, and each sample
  // once. The step is an ordinary one, to which the four phases add up.
  double samples_per_second = 0;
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

  // The rest is known only of a user's command. These four recur, and are given for each step.
  std::optional<double> evaluation_seconds;
  std::optional<double> checkpoint_seconds;
  std::optional<double> epoch_change_seconds;
  std::optional<double> recompile_seconds;
  std::optional<double> startup_seconds;   // Until the end of the first step.
  std::optional<double> once_seconds;      // Warm-up, and all else that did not recur.
  std::optional<double> seen_seconds;      // How much of the training was watched.
  std::optional<double> settling_seconds;  // How much must be watched to get the same figure.
  std::optional<double> lingered_seconds;  // It was watched this much longer, as time allowed.
  std::optional<double> epoch_seconds;
  std::optional<double> run_seconds;
  std::optional<double> tokens_per_second;
  std::optional<double> padding_share;
  // In today's samples, where that is not samples_per_second. WorkRate() reads it.
  std::optional<double> work_per_second;
  std::vector<SlowLine> slow_lines;

  // No file holds these two.
  bool has_uneven_steps = false;  // A few steps would not stand for the rest.
  bool is_held = false;           // Its processes wait for another trial.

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

// Tables have no columns for these.
inline constexpr std::array<MeasurementField, 14> kRunFields{{
    {"evaluation_seconds", &Measurement::evaluation_seconds},
    {"checkpoint_seconds", &Measurement::checkpoint_seconds},
    {"epoch_change_seconds", &Measurement::epoch_change_seconds},
    {"recompile_seconds", &Measurement::recompile_seconds},
    {"startup_seconds", &Measurement::startup_seconds},
    {"once_seconds", &Measurement::once_seconds},
    {"seen_seconds", &Measurement::seen_seconds},
    {"settling_seconds", &Measurement::settling_seconds},
    {"lingered_seconds", &Measurement::lingered_seconds},
    {"epoch_seconds", &Measurement::epoch_seconds},
    {"run_seconds", &Measurement::run_seconds},
    {"tokens_per_second", &Measurement::tokens_per_second},
    {"padding_share", &Measurement::padding_share},
    {"work_per_second", &Measurement::work_per_second},
}};
inline constexpr auto kOverheadFields = std::span(kRunFields).first<4>();

// A step with its share of all that recurs.
double SecondsAllTold(const Measurement& result);
// These count each sample once. The second is absent if the run's length was not seen.
double SamplesPerStep(const Measurement& result);
std::optional<double> RunSamples(const Measurement& result);

// Divides the rates by this factor.
void SlowDown(Measurement& result, double factor);
// Adds seconds for each step to one of kOverheadFields, and lowers the rates to match.
void AddOverhead(Measurement& result, std::optional<double> Measurement::* field, double seconds);
// Sets epoch_seconds and run_seconds, as far as the lengths were observed.
void ForecastRun(Measurement& result);

// One result from at least two good runs of a config in separate processes: mean times, an interval
// from the spread between the runs, the highest memory and the total cost.
Measurement Pool(std::span<const Measurement> runs);
// The same for turns, or rounds of them. Two figures say next to nothing of a spread, so their
// interval is the one that holds both of their own.
Measurement PoolTurns(std::span<const Measurement> runs);

}  // namespace autotune
