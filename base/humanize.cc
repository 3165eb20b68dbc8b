#include "base/humanize.h"

#include <fmt/format.h>

#include <array>

namespace autotune {

std::string FormatNumber(double number) {
  const double size = std::abs(number);
  if (size >= 99.95) return fmt::format("{:.0f}", number);
  if (size >= 9.995) return fmt::format("{:.1f}", number);
  return size >= 1 ? fmt::format("{:.2f}", number) : fmt::format("{:.3g}", number);
}

std::string FormatBytes(double bytes) {
  constexpr std::array kUnits{"B", "KiB", "MiB", "GiB", "TiB"};
  size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < kUnits.size(); ++unit) bytes /= 1024;
  return fmt::format("{} {}", FormatNumber(bytes), kUnits[unit]);
}

std::string FormatSeconds(double seconds) {
  if (seconds > 0 && seconds < 0.9995e-4) return FormatNumber(seconds * 1e6) + " us";
  if (seconds < 0.9995) return FormatNumber(seconds * 1000) + " ms";
  if (seconds < 120) return FormatNumber(seconds) + " s";
  if (seconds < 2 * 3600) return FormatNumber(seconds / 60) + " min";
  if (seconds < 72 * 3600) return FormatNumber(seconds / 3600) + " h";
  return FormatNumber(seconds / 86400) + " days";
}

std::string Plural(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace autotune
