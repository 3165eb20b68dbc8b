#pragma once

#include <algorithm>
#include <set>
#include <string>

#include "search/domain/config.h"

namespace autotune {

// What a started command can do without another start.
struct Liveness {
  bool takes_turns = false;     // It can wait between two steps, and go on later.
  std::set<std::string> knobs;  // These can take another value meanwhile.

  bool CanSwitch(const Config& from, const Config& to) const {
    return takes_turns && std::ranges::all_of(Difference(to, from), [&](const auto& change) {
             return knobs.contains(change.first);
           });
  }
};

}  // namespace autotune
