#pragma once

#include <cstdint>
#include <vector>

#include "search/domain/config.h"
#include "search/domain/value.h"

namespace autotune {

// What may be tried for one knob.
struct Choices {
  std::vector<Value> values;
  // The sizes of a range between its doublings. They are tried only where they promise a gain.
  std::vector<Value> in_between;
  bool is_range = false;  // Then every whole number from the first value to the last is allowed.

  bool Allows(const Value& value) const;
};

using ChoicesByKnob = ByKnob<Choices>;

// The doublings from `low` to `high`, with quarter steps between them.
Choices RangeOf(int64_t low, int64_t high);

// The same range without the steps between.
Choices DoublingsOf(int64_t low, int64_t high);

template <typename Range>
Choices Among(const Range& values) {
  return {{values.begin(), values.end()}};
}

}  // namespace autotune
