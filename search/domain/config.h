#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace autotune {

using Value = std::variant<int64_t, double, std::string>;

// A value for each knob, by name.
using Config = std::map<std::string, Value, std::less<>>;

// A whole number, another number, or else the text itself.
Value ParseValue(std::string_view text);
std::string ToString(const Value& value);
std::optional<double> ToNumber(const Value& value);

int64_t Count(const Config& config, std::string_view knob, int64_t if_absent = 1);
std::string Text(const Config& config, std::string_view knob);  // "" if absent.
int64_t GlobalBatch(const Config& config);
// A replica spans several devices under tensor_parallel or pipeline_parallel.
int64_t DevicesUsed(const Config& config);
// The fullest node's share of so many replicas or devices.
int64_t PerNode(int64_t count, const Config& config);

// Built-in knobs in their customary order, then the user's own.
std::vector<std::string> KnobsInOrder(const Config& config);

// "batch_size=32 threads=2"
std::string ToString(const Config& config);

// The entries of `config` that `other` lacks or has another value for.
Config Difference(const Config& config, const Config& other);

}  // namespace autotune
