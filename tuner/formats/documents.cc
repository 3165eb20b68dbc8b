#include "tuner/formats/documents.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>
#include <variant>

#include "base/input_error.h"
#include "base/names.h"
#include "search/domain/knob_table.h"
#include "search/domain/knobs.h"

namespace autotune {

Json Number(double number) {
  if (!std::isfinite(number)) return nullptr;
  return ToJson(ParseValue(std::abs(number) >= 1e5 ? fmt::format("{:.0f}", number)
                                                   : fmt::format("{:.6g}", number)));
}

Json ToJson(const Value& value) {
  return std::visit([](const auto& held) { return Json(held); }, value);
}

Json ToJson(const Config& config) {
  Json json = Json::object();
  for (const std::string& knob : KnobsInOrder(config)) json[knob] = ToJson(config.at(knob));
  return json;
}

Json ToJson(const Interval& interval) { return {Number(interval.low), Number(interval.high)}; }

Json ToJson(const Speedup& speedup) {
  Json json = {{"ratio", Number(speedup.ratio)}};
  if (speedup.interval) json["interval"] = ToJson(*speedup.interval);
  return json;
}

Json ToJson(const Measurement& measurement) {
  Json json = {{"config", ToJson(measurement.config)}, {"status", ToString(measurement.status)}};
  if (measurement.ok()) {
    json["samples_per_second"] = Number(measurement.samples_per_second);
    if (measurement.interval) json["interval"] = ToJson(*measurement.interval);
    json["step_seconds"] = Number(measurement.step_seconds);
  } else {
    json["message"] = measurement.message;
  }
  for (const MeasurementField& field : kMeasurementFields) {
    if (const auto number = measurement.*field.member)
      json[std::string(field.name)] = Number(*number);
  }
  if (measurement.steps_seen) json["steps_seen"] = *measurement.steps_seen;
  for (const auto& [name, value] : measurement.observed.Facts())
    json["observed"][name] = ToJson(value);
  return json;
}

Json ToJson(const std::vector<Measurement>& measurements) {
  Json json = Json::array();
  for (const Measurement& measurement : measurements) json.push_back(ToJson(measurement));
  return json;
}

Config ConfigFromJson(const Json& json) {
  if (!json.is_object()) throw InputError("a config must be a mapping of knobs to values");
  Config config;
  for (const auto& [key, value] : json.items()) {
    const std::string name = CanonicalName(key);
    const std::string text = AsTyped(value);
    const Knob* knob = FindReservedKnob(name);
    if (value.is_structured() || value.is_null()) throw InputError(name + " needs one value");
    // Other tools' tables have other strategies and precisions.
    const bool is_ours =
        knob != nullptr && !text.empty() &&
        (knob->choices.empty() || std::ranges::count(knob->choices, CanonicalName(text)) > 0);
    if (!config.try_emplace(name, is_ours ? ParseKnobValue(name, text) : ParseValue(text)).second) {
      throw InputError(name + " is given twice");
    }
  }
  return config;
}

Measurement MeasurementFromJson(const Json& json) {
  const auto status = ParseStatus(CanonicalName(json.at("status").get<std::string>()));
  if (!status) throw InputError("unknown status " + json.at("status").dump());
  Measurement measurement{.config = ConfigFromJson(json.at("config")),
                          .status = *status,
                          .message = json.value("message", "")};
  if (measurement.ok()) {
    measurement.samples_per_second = json.at("samples_per_second");
    measurement.step_seconds = json.at("step_seconds");
    if (measurement.samples_per_second <= 0 || measurement.step_seconds <= 0) {
      throw InputError("a result that is ok needs a time and a rate above 0");
    }
  }
  if (json.contains("interval")) {
    measurement.interval = Interval{json["interval"].at(0), json["interval"].at(1)};
  }
  for (const MeasurementField& field : kMeasurementFields) {
    const std::string name(field.name);
    if (json.contains(name)) measurement.*field.member = json[name].get<double>();
  }
  if (json.contains("steps_seen")) measurement.steps_seen = json["steps_seen"].get<int64_t>();
  const Json observed = json.value("observed", Json::object());
  for (const auto& [name, value] : observed.items()) {
    measurement.observed.Set(
        name, value.is_string() ? value.get<std::string>() : ParseValue(value.dump()));
  }
  return measurement;
}

}  // namespace autotune
