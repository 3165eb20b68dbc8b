#include "search/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>

#include "search/input_error.h"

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

std::string ShellWords(const std::vector<std::string>& words) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("_-+=.,:/@%").find(static_cast<char>(c)) != std::string_view::npos;
  };
  std::string line;
  for (const std::string& word : words) {
    if (!line.empty()) line += ' ';
    if (!word.empty() && std::ranges::all_of(word, is_plain)) {
      line += word;
      continue;
    }
    line += '\'';
    for (const char c : word) line += c == '\'' ? std::string("'\\''") : std::string(1, c);
    line += '\'';
  }
  return line;
}

std::vector<std::string> SplitWords(std::string_view line) {
  std::vector<std::string> words;
  bool in_word = false;
  char quote = 0;
  for (size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    const bool separates = quote == 0 && std::isspace(static_cast<unsigned char>(c)) != 0;
    if (!separates && !in_word) words.emplace_back();
    in_word = !separates;
    if (separates) continue;
    const char next = i + 1 < line.size() ? line[i + 1] : '\0';
    if (c == '\\' && next != 0 && (quote == 0 || (quote == '"' && (next == '"' || next == '\\')))) {
      words.back() += line[++i];
    } else if (quote != 0 ? c == quote : c == '"' || c == '\'') {
      quote = quote != 0 ? '\0' : c;
    } else {
      words.back() += c;
    }
  }
  if (quote != 0) throw InputError(fmt::format("a quote is not closed in: {}", line));
  return words;
}

bool IsVariableName(std::string_view name) {
  const auto fits = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  return !name.empty() && std::isdigit(static_cast<unsigned char>(name.front())) == 0 &&
         std::ranges::all_of(name, fits);
}

std::string Plural(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace autotune
