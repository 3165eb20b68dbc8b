#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "search/domain/config.h"
#include "search/domain/measurement.h"
#include "search/policy/cost_model.h"
#include "search/space/space.h"
#include "search/surrogate/features.h"
#include "search/surrogate/memory_model.h"
#include "search/surrogate/step_model.h"

namespace autotune {

// What is expected of a config.
struct Expectation {
  double log_rate = 0;  // Of samples per second.
  double upside = 0;    // The standard deviation of log_rate, on the fast side.
  double step_seconds = 0;
  double log_memory = 0;
  double chance_ok = 1;
  double cost_seconds = 0;
  double most_seconds = 0;       // A cost that it is 90% likely to stay under.
  double most_step_seconds = 0;  // The step that goes with that cost.
  bool needs_start = true;
};

// The surrogates, fitted to the probes so far.
class Surrogates {
 public:
  // With `noisy`, it predicts single measurements rather than their mean. Where figures are exact,
  // a single one is all that there is.
  Surrogates(const Encoding& encoding, std::span<const Measurement> results,
             std::optional<double> usable_bytes, bool noisy);

  std::vector<Expectation> Of(std::span<const Config> configs) const;
  Expectation Of(const Config& config) const { return Of({&config, 1}).front(); }
  const CostModel& costs() const { return costs_; }

 private:
  const Encoding* encoding_;
  StepModel steps_;
  MemoryModel memory_;
  CostModel costs_;
  bool noisy_;
};

struct PlanRequest {
  std::optional<double> log_rate_to_beat;    // None until some probe has succeeded.
  std::vector<Config> leaders;               // The best so far, around which to look closely.
  std::optional<double> log_memory_ceiling;  // Configs expected above it are ruled out.
  // How much wider than normal the far tail is, since the spreads are estimates themselves.
  double tail_widening = 1;
  bool weigh_cost = true;
  uint64_t seed = 0;
  std::function<bool(const Config&)> is_open;  // Not yet probed, and not ruled out.
  std::function<bool(const Expectation&)> is_affordable;
  std::function<bool(const Config&)> needs_no_start;  // It may be empty.
  // Where it is set: the rate below which a config cannot win, however fast that is.
  std::function<double(const Config&)> least_rate;
};

struct Plan {
  std::optional<Config> config;  // None if nothing open is affordable.
  Expectation expected;
  bool any_open = false;
  // The highest of any open config, affordable or not.
  double chance_of_gain = 0;
};

// The probe with the most expected gain for its cost. Of a large space it looks at a random sample
// and climbs from the best of that, so its time hardly grows with the space.
Plan ChooseProbe(const Space& space, const Surrogates& surrogates, const PlanRequest& request);

}  // namespace autotune
