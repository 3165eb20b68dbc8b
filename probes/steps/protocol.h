#pragma once

#include <nlohmann/json.hpp>

#include <cstdint>
#include <optional>
#include <string>

// What a child and autotune say to each other, a JSON object to a line, over the Unix socket that
// kSocketVariable names. docs/formats.md has the reference. The worker shares this header, so it
// may need nothing but the JSON library.
namespace autotune::protocol {

inline constexpr int kVersion = 1;
inline constexpr const char* kSocketVariable = "AUTOTUNE_SOCKET";

// One whole optimizer step on one rank.
struct Step {
  int64_t rank = 0;
  int64_t index = 0;
  int64_t samples = 0;  // This rank's, over all micro-steps.
  double step_seconds = 0;
  std::optional<double> input_seconds;
  std::optional<double> compute_seconds;
  std::optional<double> sync_seconds;
  std::optional<double> update_seconds;
  std::optional<int64_t> device_memory_bytes;  // Peak so far. The parent watches host memory.
  std::optional<double> compile_seconds;       // A step that has any is not timed.
  std::optional<int64_t> micro_steps;
  std::optional<int64_t> waiting_batches;  // Loaded ahead, as its last batch was taken.
  bool has_loss = true;
  bool loss_finite = true;
};

template <typename T, typename Visitor>
void VisitOptionalFields(T& step, const Visitor& visit) {
  visit("input_seconds", step.input_seconds);
  visit("compute_seconds", step.compute_seconds);
  visit("sync_seconds", step.sync_seconds);
  visit("update_seconds", step.update_seconds);
  visit("device_memory_bytes", step.device_memory_bytes);
  visit("compile_seconds", step.compile_seconds);
  visit("micro_steps", step.micro_steps);
  visit("waiting_batches", step.waiting_batches);
}

inline nlohmann::json Event(const char* name, int64_t rank) {
  return {{"version", kVersion}, {"event", name}, {"rank", rank}};
}

inline nlohmann::json StepEvent(const Step& step) {
  nlohmann::json event = Event("step", step.rank);
  event["index"] = step.index;
  event["samples"] = step.samples;
  event["step_seconds"] = step.step_seconds;
  if (step.has_loss) event["loss_finite"] = step.loss_finite;
  VisitOptionalFields(step, [&](const char* key, const auto& field) {
    if (field) event[key] = *field;
  });
  return event;
}

// Throws nlohmann::json::exception where a required field is missing or of the wrong type.
inline Step ParseStep(const nlohmann::json& event) {
  Step step{.rank = event.at("rank"),
            .index = event.at("index"),
            .samples = event.at("samples"),
            .step_seconds = event.at("step_seconds"),
            .has_loss = event.contains("loss_finite"),
            .loss_finite = event.value("loss_finite", true)};
  VisitOptionalFields(step, [&]<typename T>(const char* key, std::optional<T>& field) {
    if (event.contains(key)) field = event.at(key).get<T>();
  });
  return step;
}

inline nlohmann::json FactsEvent(int64_t rank, const nlohmann::json& observed) {
  nlohmann::json event = Event("facts", rank);
  event["observed"] = observed;
  return event;
}

inline nlohmann::json ErrorEvent(int64_t rank, bool out_of_memory, const std::string& message) {
  nlohmann::json event = Event("error", rank);
  event["out_of_memory"] = out_of_memory;
  event["message"] = message;
  return event;
}

// From the parent, a bare word to a line. A child obeys between steps.
inline constexpr const char* kPause = "pause";
inline constexpr const char* kResume = "resume";
inline constexpr const char* kStop = "stop";

}  // namespace autotune::protocol
