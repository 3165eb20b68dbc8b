#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace autotune {

std::string_view Trim(std::string_view text);
std::string Lower(std::string_view text);

// The trimmed parts between separators; "" has one empty part.
std::vector<std::string> Split(std::string_view text, char separator);

// `part` must not be empty.
std::string ReplaceAll(std::string_view text, std::string_view part, std::string_view with);

// A finite decimal number, such as 32, 0.5 or 1e3, whatever the locale.
std::optional<double> ParseNumber(std::string_view text);

// Without the escape sequences that colour a terminal's text or move its cursor.
std::string WithoutColors(const std::string& text);

}  // namespace autotune
