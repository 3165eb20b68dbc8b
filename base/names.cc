#include "base/names.h"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/input_error.h"
#include "base/strings.h"

namespace autotune {
namespace {

// Swapping two neighbours counts as one edit.
size_t EditDistance(const std::string& a, const std::string& b) {
  std::vector<size_t> before(b.size() + 1);
  std::vector<size_t> last(b.size() + 1);
  std::iota(last.begin(), last.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    std::vector<size_t> row(b.size() + 1, i);
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + (a[i - 1] != b[j - 1])});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], before[j - 2] + 1);
      }
    }
    before = std::exchange(last, row);
  }
  return last.back();
}

}  // namespace

std::string LettersAndDigits(std::string_view name) {
  std::string kept;
  for (const unsigned char c : name) {
    if (std::isalnum(c) != 0) kept += static_cast<char>(std::tolower(c));
  }
  return kept;
}

std::string NearestName(std::string_view name, const std::vector<std::string>& known) {
  const std::string typed = LettersAndDigits(name);
  std::string nearest;
  size_t least = std::clamp<size_t>(typed.size() / 4, 1, 2) + 1;
  for (const std::string& candidate : known) {
    if (typed.size() > candidate.size() + least) continue;
    const size_t distance = EditDistance(typed, LettersAndDigits(candidate));
    // Of two that are as near, the one with the very same letters was more likely meant.
    const bool is_shuffled = !nearest.empty() && distance == least &&
                             std::ranges::is_permutation(typed, LettersAndDigits(candidate));
    if (distance < least || is_shuffled) {
      least = distance;
      nearest = candidate;
    }
  }
  return nearest;
}

std::string UnknownName(std::string_view kind, std::string_view name,
                        const std::vector<std::string>& known) {
  std::string nearest = NearestName(name, known);
  for (const std::string& candidate : known) {
    if (nearest.empty() && name.size() > 2 && candidate.starts_with(name)) nearest = candidate;
  }
  if (!nearest.empty()) {
    return fmt::format("unknown {} '{}'; did you mean '{}'?", kind, name, nearest);
  }
  return fmt::format("unknown {} '{}'; the choices are {}", kind, name, fmt::join(known, ", "));
}

std::string CanonicalName(std::string_view name) {
  std::string canonical = Lower(Trim(name));
  std::ranges::replace_if(canonical, [](char c) { return c == '-' || c == ' '; }, '_');
  return canonical;
}

std::string Slug(std::string_view text) {
  constexpr size_t kLongest = 60;
  std::string slug;
  for (const char c : Lower(text)) {
    if (std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_') {
      slug += c;
    } else if (!slug.empty() && slug.back() != '-') {
      slug += '-';
    }
  }
  slug = slug.substr(0, kLongest);
  if (slug.ends_with('-')) slug.pop_back();
  return slug;
}

std::string ParseChoice(std::string_view kind, std::string_view text,
                        const std::vector<std::string>& choices) {
  std::string choice = CanonicalName(text);
  if (std::ranges::count(choices, choice) == 0) throw InputError(UnknownName(kind, text, choices));
  return choice;
}

}  // namespace autotune
