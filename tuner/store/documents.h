#pragma once

#include <nlohmann/json.hpp>

#include <string>
#include <vector>

#include "search/confirmation.h"
#include "search/measurement.h"

// The parts that the JSON output, the tuned file and the store have in common.
namespace autotune {

using Json = nlohmann::ordered_json;

inline constexpr int kFormat = 1;

// Six significant digits; a whole number is written as an integer, and in full.
Json Number(double number);

Json ToJson(const Value& value);
Json ToJson(const Config& config);
Json ToJson(const Interval& interval);
Json ToJson(const Speedup& speedup);
Json ToJson(const Measurement& measurement);
Json ToJson(const std::vector<Measurement>& measurements);

// Both throw InputError or nlohmann::json::exception.
Config ConfigFromJson(const Json& json);
Measurement MeasurementFromJson(const Json& json);

// Bytes that are not UTF-8, as in a child's output, are replaced. A negative indent gives one line.
std::string Dump(const Json& json, int indent = -1);
// Text without its quotes, and anything else as JSON.
std::string AsTyped(const Json& value);

}  // namespace autotune
