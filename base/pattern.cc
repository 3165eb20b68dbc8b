#include "base/pattern.h"

#include <fmt/format.h>
#include <pcre2.h>

#include <array>
#include <cstdint>

#include "base/input_error.h"

namespace autotune {
namespace {

// A search takes about a tenth of a second for so many.
constexpr uint32_t kMostBacktracks = 5'000'000;

PCRE2_SPTR Bytes(std::string_view text) { return reinterpret_cast<PCRE2_SPTR>(text.begin()); }

std::shared_ptr<pcre2_code> Compile(const std::string& text, uint32_t options) {
  constexpr uint32_t kAsEcmaScript =
      PCRE2_ALT_BSUX | PCRE2_ALLOW_EMPTY_CLASS | PCRE2_MATCH_UNSET_BACKREF;
  int error = 0;
  PCRE2_SIZE place = 0;
  pcre2_code* code =
      pcre2_compile(Bytes(text), text.size(), kAsEcmaScript | options, &error, &place, nullptr);
  if (code != nullptr) return {code, pcre2_code_free};
  std::array<PCRE2_UCHAR, 256> cause{};
  pcre2_get_error_message(error, cause.data(), cause.size());
  throw InputError(
      fmt::format("{} at character {}", reinterpret_cast<const char*>(cause.data()), place));
}

}  // namespace

Pattern::Pattern(const std::string& text) : code_(Compile(text, 0)) {
  // PCRE2 counts anew for each place where a match may begin, unless there is only one.
  code_ = Compile("(?s:.*?)(?:" + text + ")", PCRE2_ANCHORED);
}

size_t Pattern::groups() const {
  uint32_t count = 0;
  pcre2_pattern_info(code_.get(), PCRE2_INFO_CAPTURECOUNT, &count);
  return count;
}

std::optional<std::string_view> Pattern::FirstGroupIn(std::string_view text) const {
  const std::shared_ptr<pcre2_match_context> limits(pcre2_match_context_create(nullptr),
                                                    pcre2_match_context_free);
  pcre2_set_match_limit(limits.get(), kMostBacktracks);
  const std::shared_ptr<pcre2_match_data> match(
      pcre2_match_data_create_from_pattern(code_.get(), nullptr), pcre2_match_data_free);
  const int found =
      pcre2_match(code_.get(), Bytes(text), text.size(), 0, 0, match.get(), limits.get());
  if (found < PCRE2_ERROR_NOMATCH) throw InputError("it backtracks without end");
  if (found < 2) return std::nullopt;
  const PCRE2_SIZE* ends = pcre2_get_ovector_pointer(match.get());
  return text.substr(ends[2], ends[3] - ends[2]);
}

}  // namespace autotune
