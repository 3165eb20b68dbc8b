#include "base/units.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "base/input_error.h"
#include "base/strings.h"

namespace autotune {
namespace {

using Units = std::map<std::string, double, std::less<>>;

// The sum of terms such as "1h" and "30m". Only a lone term may go without a unit.
std::optional<double> SumOfTerms(std::string_view typed, const Units& units) {
  std::string text = Lower(Trim(typed));
  // A decimal comma, unless it may as well mark thousands.
  if (const size_t comma = text.find(','); comma != std::string::npos) {
    const size_t digits =
        std::min(text.find_first_not_of("0123456789", comma + 1), text.size()) - comma - 1;
    if (digits == 3 && !text.starts_with("0,")) return std::nullopt;
    text[comma] = '.';
  }
  if (const auto plain = ParseNumber(text)) return plain;
  double sum = 0;
  for (std::string_view rest = text; !rest.empty();) {
    double number = 0;
    const char* start = std::to_address(rest.begin());
    const auto parsed = std::from_chars(start, std::to_address(rest.end()), number);
    if (parsed.ec != std::errc() || number < 0) return std::nullopt;
    rest.remove_prefix(parsed.ptr - start);
    const size_t length = std::min(rest.find_first_of("0123456789"), rest.size());
    const auto unit = units.find(Trim(rest.substr(0, length)));
    if (unit == units.end()) return std::nullopt;
    sum += number * unit->second;
    rest.remove_prefix(length);
  }
  return std::isfinite(sum) ? std::optional(sum) : std::nullopt;
}

}  // namespace

double ParseSeconds(std::string_view text) {
  static const Units kUnits{{"us", 1e-6},    {"µs", 1e-6}, {"ms", 1e-3},   {"s", 1},
                            {"sec", 1},      {"secs", 1},  {"second", 1},  {"seconds", 1},
                            {"m", 60},       {"min", 60},  {"mins", 60},   {"minute", 60},
                            {"minutes", 60}, {"h", 3600},  {"hr", 3600},   {"hour", 3600},
                            {"hours", 3600}, {"d", 86400}, {"day", 86400}, {"days", 86400}};
  std::vector<std::string> clock = Split(text, ':');
  // Slurm's days-hours:minutes:seconds.
  if (const size_t dash = clock[0].find('-', 1); dash != std::string::npos) clock[0][dash] = 'd';
  const auto seconds =
      SumOfTerms(clock.size() == 3 ? fmt::format("{}h{}m{}s", clock[0], clock[1], clock[2])
                                   : std::string(text),
                 kUnits);
  if (!seconds || *seconds <= 0) {
    throw InputError(fmt::format(
        "expected a time above zero such as 90s, 5m, 1h30m or 01:30:00, not '{}'", text));
  }
  return *seconds;
}

double ParseBytes(std::string_view text) {
  Units units{{"b", 1}};
  int power = 0;
  for (const std::string prefix : {"k", "m", "g", "t"}) {
    ++power;
    units[prefix] = units[prefix + "i"] = units[prefix + "ib"] = std::pow(1024, power);
    units[prefix + "b"] = std::pow(1000, power);
  }
  constexpr double kLeast = 1e6;  // Catches a forgotten unit.
  const auto bytes = SumOfTerms(text, units);
  if (!bytes || *bytes < kLeast) {
    throw InputError(
        fmt::format("expected a size of at least 1MB, such as 8GiB or 500MB, not '{}'", text));
  }
  return std::round(*bytes);
}

double ParseQuantity(std::string_view name, std::string_view text) {
  const std::optional<double> plain = ParseNumber(text);
  if (plain >= 0) return *plain;
  try {
    if (name.ends_with("_seconds")) return ParseSeconds(text);
    if (name.ends_with("_bytes")) return ParseBytes(text);
  } catch (const InputError&) {
    throw InputError(fmt::format("{} must be a number, 0 or more, with or without a unit, not '{}'",
                                 name, text));
  }
  throw InputError(fmt::format("{} must be a plain number, 0 or more, not '{}'", name, text));
}

double ParseFraction(std::string_view text) {
  const auto fraction = Trim(text).empty() ? std::nullopt : SumOfTerms(text, {{"%", 0.01}});
  if (!fraction || *fraction < 0 || *fraction >= 1) {
    throw InputError(fmt::format("expected a share below 100% such as 10% or 0.1, not '{}'", text));
  }
  return *fraction;
}

int64_t ParseCount(std::string_view text, int64_t least, int64_t most) {
  const std::optional<double> number = ParseNumber(Trim(text));
  if (!number || *number != std::floor(*number) || *number < static_cast<double>(least) ||
      *number > static_cast<double>(most)) {
    throw InputError(
        fmt::format("expected a whole number from {} to {}, not '{}'", least, most, text));
  }
  return static_cast<int64_t>(*number);
}

}  // namespace autotune
