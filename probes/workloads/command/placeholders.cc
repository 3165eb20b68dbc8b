#include "probes/workloads/command/placeholders.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <regex>
#include <variant>

#include "base/input_error.h"
#include "base/names.h"
#include "base/strings.h"
#include "search/domain/aliases.h"
#include "search/domain/knobs.h"
#include "search/domain/parallelism.h"

namespace autotune {
namespace {

bool IsName(const std::string& word) {
  return !word.empty() && std::ranges::all_of(word, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '-' || c >= 0x80;
  });
}

struct Reading {
  std::optional<Placeholder> placeholder;
  std::string mistake;  // Set for a near miss.
};

Reading ReadBraces(std::string_view inside, const std::vector<std::string>& known) {
  constexpr int64_t kMostFactor = 1 << 20;
  const size_t equals = inside.find('=');
  Placeholder placeholder{.text = fmt::format("{{{}}}", inside)};
  if (equals != std::string_view::npos) placeholder.today = inside.substr(equals + 1);
  std::string_view product = inside.substr(0, equals);
  if (const size_t slash = product.rfind('/');
      slash != std::string_view::npos && CanonicalName(product.substr(slash + 1)) == knob::kNodes) {
    placeholder.per_node = true;
    product = product.substr(0, slash);
  }
  const std::vector<std::string> words = Split(product, '*');
  if (!std::ranges::all_of(words, IsName)) return {};
  if (words.size() == 1 && words.front() == kScratch) return {placeholder};

  std::string mistake;
  bool near = false;
  for (const std::string& word : words) {
    std::string name = CanonicalName(word);
    // Without a default, as in run_{bs}, the braces may be for the script itself to fill in.
    if (placeholder.today && std::ranges::count(known, name) == 0 && !KnobCalled(word).empty())
      name = KnobCalled(word);
    const Value number = ParseValue(word);
    const int64_t* whole = std::get_if<int64_t>(&number);
    if (whole != nullptr && *whole > 0 && *whole <= kMostFactor / placeholder.factor) {
      placeholder.factor *= *whole;
    } else if (name == "global_batch") {
      placeholder.knobs.insert(placeholder.knobs.end(),
                               {knob::kBatchSize, knob::kAccumulation, knob::kReplicas});
    } else if (name != kScratch && std::ranges::count(known, name) > 0) {
      placeholder.knobs.push_back(name);
    } else {
      mistake = UnknownName("placeholder", word, known);
      near |= word.size() > 3 && !NearestName(word, known).empty();
    }
  }
  if (mistake.empty()) return placeholder.knobs.empty() ? Reading() : Reading{placeholder};
  return {std::nullopt, near || !placeholder.knobs.empty() ? mistake : ""};
}

}  // namespace

int64_t Placeholder::Product(const Config& config) const {
  int64_t product = factor;
  for (const std::string& knob : knobs) {
    const bool whole = !config.contains(knob) || std::holds_alternative<int64_t>(config.at(knob));
    if (!whole || __builtin_mul_overflow(product, Count(config, knob), &product)) {
      throw InputError(fmt::format("{} multiplies whole numbers, and cannot take {}={}", text, knob,
                                   Text(config, knob)));
    }
  }
  return per_node ? PerNode(product, config) : product;
}

std::vector<Piece> ParsePlaceholders(std::string_view text,
                                     const std::vector<std::string>& own_knobs) {
  std::vector<std::string> known = ReservedKnobNames();
  known.insert(known.end(), own_knobs.begin(), own_knobs.end());
  known.insert(known.end(), {"global_batch", std::string(kScratch)});

  std::vector<Piece> pieces(1);
  size_t done = 0;
  for (size_t open = text.find('{'); open != std::string_view::npos;
       open = text.find('{', std::max(open + 1, done))) {
    const size_t close = text.find_first_of("{}", open + 1);
    if (close == std::string_view::npos) break;
    const char before = open > done ? text[open - 1] : ' ';
    if (text[close] == '{' || before == '$') continue;
    const std::string_view inside = text.substr(open + 1, close - open - 1);
    const Reading reading = ReadBraces(inside, known);
    if (!reading.placeholder && reading.mistake.empty()) continue;

    const bool escaped = before == '{' && text.substr(close + 1).starts_with('}');
    pieces.back().text += text.substr(done, open - done);
    done = close + 1;
    if (escaped) {
      pieces.back().text += inside;
    } else if (reading.placeholder) {
      pieces.back().placeholder = reading.placeholder;
      pieces.emplace_back();
    } else {
      throw InputError(
          fmt::format("{}: {} Write {{{{{}}}}} to pass the braces on as they are", text,
                      reading.mistake + (reading.mistake.ends_with('?') ? "" : "."), inside));
    }
  }
  pieces.back().text += text.substr(done);
  return pieces;
}

std::vector<std::string> UnknownPlaceholders(const std::vector<std::string>& arguments,
                                             const std::vector<std::string>& own_knobs) {
  constexpr size_t kLongest = 200;
  static const std::regex kLikeOne(R"((?:^|[^{$])\{([A-Za-z]\w*)=[^{},=]+\}$)");
  std::vector<std::string> names;
  for (const std::string& word : arguments) {
    std::smatch match;
    if (word.size() < kLongest && ParsePlaceholders(word, own_knobs).size() == 1 &&
        std::regex_search(word, match, kLikeOne)) {
      names.push_back(match.str(1));
    }
  }
  return names;
}

}  // namespace autotune
