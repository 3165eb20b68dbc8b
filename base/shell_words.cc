#include "base/shell_words.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "base/input_error.h"

namespace autotune {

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

}  // namespace autotune
