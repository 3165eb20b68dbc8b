#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "base/input_error.h"
#include "search/domain/choices.h"
#include "search/domain/config.h"
#include "search/domain/machine.h"
#include "search/domain/parallelism.h"
#include "search/domain/workload_traits.h"
#include "search/space/space.h"

namespace autotune {

inline constexpr size_t kMaxConfigs = 2'000'000;

// Settings that cannot run together, or not on this machine.
class InvalidMix : public InputError {
 public:
  using InputError::InputError;
};

struct SpaceRequest {
  ChoicesByKnob choices;
  Machine machine;
  BatchLimits limits;
  WorkloadTraits traits;
  bool in_between = true;      // False keeps to the doublings of ranges.
  bool oversubscribe = false;  // True keeps the mixes that need more CPUs than there are.
  Config today = {};           // Mixes that share the CPUs as it does are kept in any case.
};

struct BuiltSpace {
  Space space;
  std::set<std::string> left_out;  // The reasons that ruled mixes out.
};

// Every valid mix of the choices. Under an exact global batch, a range stands for its divisors.
// Where that is too many, ranges keep to their doublings.
// Throws InputError, with the reason and the nearest valid mixes, if there is none.
BuiltSpace BuildSpace(const SpaceRequest& request);

// Throws the same error for a single config.
void RequireValid(const Config& config, const Machine& machine, const WorkloadTraits& traits);

// In rising order, from 1 to the number itself.
std::vector<int64_t> Divisors(int64_t number);

// The totals just below and above `total` that are multiples of `unit`, as in "96 or 104".
std::string NearestTotals(int64_t total, int64_t unit);

}  // namespace autotune
