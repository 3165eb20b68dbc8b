#include "tuner/formats/tuned_keys.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "base/input_error.h"
#include "base/names.h"
#include "base/units.h"
#include "search/domain/knobs.h"
#include "search/domain/measurement.h"
#include "tuner/formats/documents.h"

namespace autotune {
namespace {

using Keys = std::vector<std::string>;

std::map<std::string, Keys> MakeKeysByPlace() {
  std::map<std::string, Keys> keys{
      {"", {"format",       "config",           "workload",           "hardware",
            "best",         "baseline",         "confirmed",          "speedup",
            "reason",       "best_unchanged",   "challenger",         "synthetic",
            "compared",     "scaling",          "findings",           "stopped",
            "wall_seconds", "planning_seconds", "memory_limit_bytes", "surrogate",
            "probes",       "confirmation"}},
      {"/workload",
       {"model",
        "model_file",
        "replay",
        "image_size",
        "seq_len",
        "classes",
        "projection_layers",
        "optimizer",
        "data",
        "input",
        "loss",
        "command",
        "directory",
        "env",
        "own_knobs",
        "map",
        "today",
        "secrets",
        "replicas_choose_gpus",
        "probe_args",
        "metric",
        "metric_unit",
        "samples_per_step"}},
      {"/hardware",
       {"device", "host", "cpu_model", "cpus", "cores", "cpus_limited_by", "memory_bytes",
        "free_memory_bytes", "gpus", "versions", "cluster"}},
      {"/hardware/gpus", {"id", "name", "memory_bytes", "free_memory_bytes"}},
      {"/hardware/cluster", {"launcher", "interface", "hosts"}},
      {"/speedup", {"ratio", "interval"}},
      {"/scaling", {"weak", "strong", "nodes"}},
      {"/findings", {"kind", "message"}}};
  Keys result{"config",    "status",       "message",  "samples_per_second",
              "interval",  "step_seconds", "observed", "assumed",
              "confirmed", "speedup",      "stored",   "steps_seen"};
  for (const MeasurementField& field : kMeasurementFields) result.emplace_back(field.name);
  for (const char* place : {"/best", "/baseline", "/best_unchanged", "/challenger", "/synthetic",
                            "/compared", "/probes", "/confirmation"}) {
    keys[place] = result;
  }
  return keys;
}

// Gives the value the type that the key's readers expect. A number may have been quoted.
void TidyValue(const std::string& key, Json& value) {
  const auto is_among = [&](const Keys& keys) { return std::ranges::count(keys, key) > 0; };
  const auto to_number = [&](Json& number) {
    if (!number.is_number()) number = Number(ParseQuantity(key, AsTyped(number)));
  };
  if (key.ends_with("_seconds") || key.ends_with("_bytes") || key.ends_with("_per_second") ||
      is_among({"cpus", "cores", "ratio"})) {
    to_number(value);
  } else if (key == "interval") {
    if (!value.is_array() || value.size() != 2) throw InputError("interval must be [low, high]");
    std::ranges::for_each(value, to_number);
  } else if (is_among({"device", "status", "cpu_model", "name"}) && !value.is_string()) {
    throw InputError(fmt::format("{} must be text, not {}", key, Dump(value)));
  }
}

}  // namespace

void TidyTunedEntry(const std::string& place, std::string& key, Json& value) {
  static const std::map<std::string, Keys> kKeysByPlace = MakeKeysByPlace();
  const auto known = kKeysByPlace.find(place);
  if (known == kKeysByPlace.end()) return;
  const std::string typed = std::exchange(key, CanonicalName(key));
  if (std::ranges::count(known->second, key) == 0) {
    if (place.empty() && FindReservedKnob(key) != nullptr)
      throw InputError("unknown key '" + typed + "'; knobs go under `config:`");
    throw InputError(UnknownName("key", typed, known->second));
  }
  TidyValue(key, value);
}

}  // namespace autotune
