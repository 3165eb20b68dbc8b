#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include <vector>
#include "base/fields.h"
#include "search/domain/gpu_report.h"
#include "search/domain/slow_line.h"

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

// Time before a step that is no part of it.
struct Pause {
  std::string kind;  // Those that count are evaluation and checkpoint.
  double seconds = 0;
  double skipped_seconds = 0;  // What a part that was left out would have taken.
  // How often it comes, where the script says so, and where it does.
  std::optional<double> every_steps;
  std::optional<double> every_epochs;
  std::string place;
};

template <typename Visitor>
void Fields(Visitor& v, Pause& pause) {
  v.Required("kind", pause.kind);
  v.Required("seconds", pause.seconds);
  v.IfSet("skipped_seconds", pause.skipped_seconds);
  v.IfSet("every_steps", pause.every_steps);
  v.IfSet("every_epochs", pause.every_epochs);
  v.IfSet("place", pause.place);
  v.Check(pause.every_steps.value_or(1) > 0 && pause.every_epochs.value_or(1) > 0,
          "a pause needs a period above 0");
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
  std::optional<int64_t> tokens;           // Of text: those that are real,
  std::optional<int64_t> positions;        // and those with the padding.
  int64_t skipped_batches = 0;             // They were fetched, and not trained on.
  int64_t epoch = 0;
  std::vector<Pause> pauses;
  bool rehearsed = false;   // A rehearsal has made it unlike the others.
  bool is_warm_up = false;  // Neither it nor the steps before it stand for their epoch.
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
  v.IfSet("tokens", step.tokens);
  v.IfSet("positions", step.positions);
  v.IfSet("skipped_batches", step.skipped_batches);
  v.IfSet("epoch", step.epoch);
  v.IfSet("pauses", step.pauses);
  v.IfSet("rehearsed", step.rehearsed);
  v.IfSet("warm_up", step.is_warm_up);
}

// A hash of each of the first samples that one of the rank's loader workers gave.
struct Samples {
  static constexpr const char* kName = "samples";
  int64_t worker = 0;
  std::vector<int64_t> marks;
};

template <typename Visitor>
void Fields(Visitor& v, Samples& samples) {
  v.Always("worker", samples.worker);
  v.Required("marks", samples.marks);
}

// The lines of the script that are slowest so far. It replaces the rank's earlier list.
struct Lines {
  static constexpr const char* kName = "lines";
  std::vector<SlowLine> lines;
};

template <typename Visitor>
void Fields(Visitor& v, Lines& lines) {
  v.Required("lines", lines.lines);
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

// The first has the fields of a ScriptSurvey, and the second those of a part of an Audit.
inline constexpr const char* kScriptEvent = "script";
inline constexpr const char* kAuditEvent = "audit";
// It has a part of a StepTrace. A message of this name asks the tracer of Transformers for one.
inline constexpr const char* kTraceEvent = "trace";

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
  double closing_seconds = 0;  // Since its last step.
};

template <typename Visitor>
void Fields(Visitor& v, End& end) {
  v.IfSet("failed", end.failed);
  v.IfSet("closing_seconds", end.closing_seconds);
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

// The rank has obeyed Hold.
struct Held {
  static constexpr const char* kName = "held";
  int64_t next_step = 0;
};

template <typename Visitor>
void Fields(Visitor& v, Held& held) {
  v.Required("next_step", held.next_step);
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

// The ranks are to stop at the first step on which they can agree, and wait for Apply.
struct Hold {
  static constexpr const char* kName = "hold";
};

template <typename Visitor>
void Fields(Visitor& /*v*/, Hold& /*hold*/) {}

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

// The ranks are to meet now what the run would meet later: evaluation, saving and the next epoch.
struct Rehearse {
  static constexpr const char* kName = "rehearse";
};

template <typename Visitor>
void Fields(Visitor& /*v*/, Rehearse& /*rehearse*/) {}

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
