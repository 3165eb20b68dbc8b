#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct pcre2_real_code_8;

namespace autotune {

// A regular expression that a user wrote, in ECMAScript's or Perl's syntax. Unlike std::regex, it
// gives up on a text that would keep it backtracking.
class Pattern {
 public:
  // Throws InputError with what is wrong, and where.
  explicit Pattern(const std::string& text);

  size_t groups() const;
  // The part of `text` that the first group takes in the first match. Throws InputError if the
  // search had to be given up.
  std::optional<std::string_view> FirstGroupIn(std::string_view text) const;

 private:
  std::shared_ptr<pcre2_real_code_8> code_;
};

}  // namespace autotune
