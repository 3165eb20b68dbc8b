#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

namespace autotune {

// What a knob is set to.
using Value = std::variant<int64_t, double, std::string>;

// Gives a whole number, another number, or else the text itself.
Value ParseValue(std::string_view text);
std::string ToString(const Value& value);
std::optional<double> ToNumber(const Value& value);

}  // namespace autotune
