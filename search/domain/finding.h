#pragma once

#include <string>

namespace autotune {

// What was seen, in numbers; the likely cause; what to do.
struct Finding {
  std::string kind;
  std::string message;
};

}  // namespace autotune
