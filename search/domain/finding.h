#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace autotune {

// What was seen, in numbers; the likely cause; what to do.
struct Finding {
  std::string kind;
  std::string message;
  // Where in the user's code the cause is, and its share of the time, as far as those are known.
  std::string file;
  int64_t line = 0;
  std::optional<double> share;
};

}  // namespace autotune
