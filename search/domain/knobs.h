#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "search/domain/config.h"

namespace autotune {

struct Knob {
  std::string name;
  std::string help;
  std::vector<std::string> choices;  // Empty for a count.
  int64_t least = 1;
  int64_t most = 4096;
  bool needs_peers = false;  // Has no effect on a single replica.
};

const std::vector<Knob>& BuiltInKnobs();
std::vector<std::string> BuiltInKnobNames();

// Null for a knob that the user defined.
const Knob* FindKnob(std::string_view name);

// Throws InputError where a built-in knob cannot have this value.
Value ParseKnobValue(std::string_view knob, std::string_view text);

// What may be tried for one knob.
struct Choices {
  std::vector<Value> values;
  // The sizes of a range between its doublings. They are tried only where they promise a gain.
  std::vector<Value> in_between;
  bool is_range = false;  // Then every whole number from the first value to the last is allowed.

  bool Allows(const Value& value) const;
};

Choices RangeOf(int64_t low, int64_t high);

// "32", "32,64" or "8..512". Throws InputError.
Choices ParseChoices(std::string_view knob, std::string_view text);

}  // namespace autotune
