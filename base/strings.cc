#include "base/strings.h"

#include <cctype>
#include <charconv>
#include <cmath>
#include <memory>
#include <regex>

namespace autotune {

std::string_view Trim(std::string_view text) {
  constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
  for (size_t before = 0; before != text.size();) {
    before = text.size();
    if (text.starts_with(kNoBreakSpace)) text.remove_prefix(kNoBreakSpace.size());
    if (text.ends_with(kNoBreakSpace)) text.remove_suffix(kNoBreakSpace.size());
    const size_t first = text.find_first_not_of(" \t\r\n");
    if (first == std::string_view::npos) return {};
    text = text.substr(first, text.find_last_not_of(" \t\r\n") - first + 1);
  }
  return text;
}

std::string Lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

std::vector<std::string> Split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
    end = text.find(separator);
    parts.emplace_back(Trim(text.substr(0, end)));
  }
  return parts;
}

std::string ReplaceAll(std::string_view text, std::string_view part, std::string_view with) {
  std::string replaced;
  for (size_t at = 0; (at = text.find(part)) != std::string_view::npos;
       text.remove_prefix(at + part.size())) {
    replaced.append(text.substr(0, at)).append(with);
  }
  return replaced.append(text);
}

std::string WithoutColors(const std::string& text) {
  static const std::regex kEscape("\x1b[^A-Za-z\n]{0,40}[A-Za-z]");
  return text.find('\x1b') == std::string::npos ? text : std::regex_replace(text, kEscape, "");
}

std::optional<double> ParseNumber(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double number = 0;
  const char* end = std::to_address(text.end());
  const auto parsed = std::from_chars(std::to_address(text.begin()), end, number);
  if (parsed.ec != std::errc() || parsed.ptr != end || !std::isfinite(number)) return std::nullopt;
  return number;
}

}  // namespace autotune
