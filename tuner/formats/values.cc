#include "tuner/formats/values.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <variant>

#include <fmt/format.h>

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

Json Codec<Value>::Write(const Value& value) {
  return std::visit([](const auto& held) { return Json(held); }, value);
}

Value Codec<Value>::Read(const Json& json) {
  return json.is_string() ? json.get<std::string>() : ParseValue(json.dump());
}

Json Codec<Config>::Write(const Config& config) {
  Json json = Json::object();
  for (const std::string& knob : KnobsInOrder(config)) json[knob] = ToJson(config.at(knob));
  return json;
}

Config Codec<Config>::Read(const Json& json) {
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

Json Codec<Interval>::Write(const Interval& interval) {
  return {Number(interval.low), Number(interval.high)};
}

Interval Codec<Interval>::Read(const Json& json) { return {json.at(0), json.at(1)}; }

Json Codec<Observed>::Write(const Observed& observed) {
  Json json = Json::object();
  for (const auto& [name, value] : observed.Facts()) json[name] = ToJson(value);
  return json;
}

Observed Codec<Observed>::Read(const Json& json) {
  Observed observed;
  for (const auto& [name, value] : json.items()) observed.Set(name, ReadFields<Value>(value));
  return observed;
}

Json Codec<Status>::Write(Status status) { return ToString(status); }

Status Codec<Status>::Read(const Json& json) {
  const std::optional<Status> status = ParseStatus(CanonicalName(json.get<std::string>()));
  if (!status) throw InputError("unknown status " + json.dump());
  return *status;
}

Json Codec<Stopped>::Write(Stopped stopped) { return ToString(stopped); }

Stopped Codec<Stopped>::Read(const Json& json) {
  return ParseStopped(AsTyped(json)).value_or(Stopped::kInterrupted);
}

}  // namespace autotune
