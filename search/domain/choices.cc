#include "search/domain/choices.h"

#include <algorithm>
#include <set>

namespace autotune {

bool Choices::Allows(const Value& value) const {
  if (is_range) return value >= values.front() && value <= values.back();
  return std::ranges::count(values, value) > 0;
}

Choices RangeOf(int64_t low, int64_t high) {
  std::set<int64_t> doublings{high};
  for (int64_t size = low; size < high; size = std::max<int64_t>(2 * size, 1)) {
    doublings.insert(size);
  }
  std::set<int64_t> between;
  for (const int64_t size : doublings) {
    for (const int64_t quarters : {5, 6, 7}) {
      const int64_t other = size * quarters / 4;
      if (other < high && !doublings.contains(other)) between.insert(other);
    }
  }
  return {{doublings.begin(), doublings.end()}, {between.begin(), between.end()}, true};
}

Choices DoublingsOf(int64_t low, int64_t high) {
  Choices doublings = RangeOf(low, high);
  doublings.in_between.clear();
  return doublings;
}

}  // namespace autotune
