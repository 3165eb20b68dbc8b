#include "tuner/reporting/terminal/layout.h"

#include <algorithm>

#include <fmt/format.h>

namespace autotune {

std::string Abridged(const std::string& text) {
  constexpr size_t kEachEnd = 2000;
  if (text.size() <= 2 * kEachEnd) return text;
  return text.substr(0, kEachEnd) + " ... " + text.substr(text.size() - kEachEnd);
}

std::string Wrap(const std::string& text, size_t indent) {
  constexpr size_t kWidth = 100;
  // Lines after the first are quoted output, and stay as they are.
  const size_t first_end = std::min(text.find('\n'), text.size());
  std::string rest = text.substr(0, first_end);
  std::string wrapped;
  while (rest.size() > kWidth) {
    const size_t space = rest.rfind(' ', kWidth);
    if (space == std::string::npos || space <= indent) break;
    wrapped += rest.substr(0, space) + '\n';
    rest.replace(0, space + 1, indent, ' ');
  }
  return wrapped + rest + text.substr(first_end) + '\n';
}

std::string Columns(const std::vector<std::vector<std::string>>& rows, size_t text_columns) {
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      line += i < text_columns ? fmt::format("  {:<{}}", row[i], widths[i])
                               : fmt::format("  {:>{}}", row[i], widths[i]);
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

std::string WithInterval(double value, const std::optional<Interval>& interval,
                         std::string (*format)(double)) {
  if (!interval) return format(value);
  return fmt::format("{} ({} to {})", format(value), format(interval->low), format(interval->high));
}

}  // namespace autotune
