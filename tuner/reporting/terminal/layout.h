#pragma once

#include <optional>
#include <string>
#include <vector>

#include "search/domain/statistics.h"

namespace autotune {

// Without the middle of a text that would fill many screens.
std::string Abridged(const std::string& text);
// Breaks lines between words at 100 columns. Later lines get `indent` spaces.
std::string Wrap(const std::string& text, size_t indent);

// Aligned columns, the first `text_columns` to the left and the others to the right.
std::string Columns(const std::vector<std::vector<std::string>>& rows, size_t text_columns);

// "75.7 (72.1 to 79.5)"
std::string WithInterval(double value, const std::optional<Interval>& interval,
                         std::string (*format)(double));

}  // namespace autotune
