#pragma once

#include <vector>

#include "base/json.h"
#include "search/domain/config.h"
#include "search/domain/measurement.h"
#include "search/domain/statistics.h"
#include "search/domain/value.h"
#include "search/policy/confirmation.h"

// The parts that the JSON output, the tuned file and the store have in common.
namespace autotune {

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

}  // namespace autotune
