#include "search/domain/value.h"

#include <fmt/format.h>

#include <cmath>

#include "base/strings.h"

namespace autotune {

Value ParseValue(std::string_view text) {
  constexpr double kLargestExact = 9e15;
  const std::optional<double> number = ParseNumber(text);
  if (!number || std::abs(*number) > kLargestExact) return std::string(text);
  if (*number == std::round(*number)) return static_cast<int64_t>(*number);
  return *number;
}

std::string ToString(const Value& value) {
  return std::visit([](const auto& held) { return fmt::format("{}", held); }, value);
}

std::optional<double> ToNumber(const Value& value) {
  if (const auto* whole = std::get_if<int64_t>(&value)) return static_cast<double>(*whole);
  if (const auto* real = std::get_if<double>(&value)) return *real;
  return std::nullopt;
}

}  // namespace autotune
