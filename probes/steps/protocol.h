#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "base/fields.h"
#include "search/domain/gpu_report.h"

namespace autotune::protocol {

// What a rank and autotune say to each other, a JSON object to a line, over the Unix socket that
// kSocketVariable names. docs/formats.md has the reference. The worker shares this header, so it
// may need nothing but the JSON library.

inline constexpr int kVersion = 2;
inline constexpr int kOldestVersion = 1;  // It has one trial to a process, and so no `applied`.
inline constexpr const char* kSocketVariable = "AUTOTUNE_SOCKET";

// From a rank to autotune.

// The rank is about to take its first step.
struct Ready {
  static constexpr const char* kName = "ready";
  size_t ranks = 1;
  bool reports_end = false;  // It sends End on every orderly exit.
  bool can_switch = false;   // It obeys Apply, and forgets its peak memory when it does.
};

template <typename Visitor>
void Fields(Visitor& v, Ready& ready) {
  v.Always("ranks", ready.ranks);
  v.IfSet("reports_end", ready.reports_end);
  v.IfSet("can_switch", ready.can_switch);
}

// One whole optimizer step on one rank.
struct Step {
  static constexpr const char* kName = "step";
  int64_t rank = 0;
  int64_t trial = 0;    // 0 is the one that the process was started for.
  int64_t index = 0;    // It counts on from trial to trial.
  int64_t samples = 0;  // This rank's, over all micro-steps.
  double step_seconds = 0;
  std::optional<double> input_seconds;
  std::optional<double> compute_seconds;
  std::optional<double> sync_seconds;
  std::optional<double> update_seconds;
  // The peak of allocated memory since the first step. autotune watches host memory itself.
  std::optional<int64_t> device_memory_bytes;
  std::optional<double> compile_seconds;  // A step that has any is not timed.
  std::optional<int64_t> micro_steps;
  std::optional<int64_t> waiting_batches;  // Those loaded ahead, as its last batch was taken.
  std::optional<bool> loss_finite;         // Absent if the rank does not know its loss.
};

template <typename Visitor>
void Fields(Visitor& v, Step& step) {
  v.Required("rank", step.rank);
  v.Always("trial", step.trial);
  v.Required("index", step.index);
  v.Required("samples", step.samples);
  v.Required("step_seconds", step.step_seconds);
  v.IfSet("input_seconds", step.input_seconds);
  v.IfSet("compute_seconds", step.compute_seconds);
  v.IfSet("sync_seconds", step.sync_seconds);
  v.IfSet("update_seconds", step.update_seconds);
  v.IfSet("device_memory_bytes", step.device_memory_bytes);
  v.IfSet("compile_seconds", step.compile_seconds);
  v.IfSet("micro_steps", step.micro_steps);
  v.IfSet("waiting_batches", step.waiting_batches);
  v.IfSet("loss_finite", step.loss_finite);
}

// Facts that are new or have changed, by their names in Observed.
struct Facts {
  static constexpr const char* kName = "facts";
  std::map<std::string, nlohmann::json> observed;
};

template <typename Visitor>
void Fields(Visitor& v, Facts& facts) {
  v.Required("observed", facts.observed);
}

// One for each GPU that the rank uses, before its first step and whenever a figure has changed.
struct Device : GpuReport {
  static constexpr const char* kName = "device";
};
template <typename Visitor>
void Fields(Visitor& v, Device& device) {
  v.IfSet("uuid", device.uuid);
  v.Always("index", device.index);
  v.IfSet("name", device.name);
  v.IfSet("capability", device.capability);
  v.IfSet("total_bytes", device.total_bytes);
  v.IfSet("capacity_bytes", device.capacity_bytes);
  v.IfSet("allocator_retries", device.allocator_retries);
}

struct Compiling {
  static constexpr const char* kName = "compiling";
  bool active = false;
};

template <typename Visitor>
void Fields(Visitor& v, Compiling& compiling) {
  v.Required("active", compiling.active);
}

struct Error {
  static constexpr const char* kName = "error";
  std::string message;
  bool out_of_memory = false;
};

template <typename Visitor>
void Fields(Visitor& v, Error& error) {
  v.Required("message", error.message);
  v.Always("out_of_memory", error.out_of_memory);
}

// The process is about to exit.
struct End {
  static constexpr const char* kName = "end";
  std::optional<bool> failed;  // Absent if it cannot tell.
};

template <typename Visitor>
void Fields(Visitor& v, End& end) {
  v.IfSet("failed", end.failed);
}

// The rank has let go of the last trial's memory, and builds the next trial.
struct Applied {
  static constexpr const char* kName = "applied";
  int64_t trial = 0;
};

template <typename Visitor>
void Fields(Visitor& v, Applied& applied) {
  v.Required("trial", applied.trial);
}

template <typename Body>
nlohmann::json Event(int64_t rank, const Body& body) {
  auto event = WriteFields<nlohmann::json>(body);
  event.update({{"version", kVersion}, {"event", Body::kName}, {"rank", rank}});
  return event;
}

// From autotune to all ranks.

// The ranks may begin the steps before this index, and then wait.
struct Allow {
  static constexpr const char* kName = "allow";
  int64_t until_step = 0;
};

template <typename Visitor>
void Fields(Visitor& v, Allow& allow) {
  v.Required("until_step", allow.until_step);
}

// The step of this index and those after it belong to another trial, with this config.
struct Apply {
  static constexpr const char* kName = "apply";
  int64_t trial = 0;
  int64_t at_step = 0;
  nlohmann::json config;
};

template <typename Visitor>
void Fields(Visitor& v, Apply& apply) {
  v.Required("trial", apply.trial);
  v.Required("at_step", apply.at_step);
  v.Required("config", apply.config);
}

template <typename Body>
nlohmann::json Message(const Body& body) {
  auto message = WriteFields<nlohmann::json>(body);
  message.update({{"version", kVersion}, {"message", Body::kName}});
  return message;
}

// Bytes that are not UTF-8, as in a path or an error, are replaced.
inline std::string AsLine(const nlohmann::json& json) {
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace autotune::protocol
