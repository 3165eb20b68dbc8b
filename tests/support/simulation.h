#pragma once

#include <cmath>
#include <functional>
#include <random>
#include <vector>

#include "search/domain/config.h"
#include "search/domain/knob_names.h"
#include "search/domain/knobs.h"
#include "search/domain/measurement.h"
#include "search/domain/parallelism.h"
#include "search/policy/recommendation.h"
#include "search/policy/search.h"
#include "search/policy/search_options.h"
#include "search/space/baseline.h"
#include "search/space/space.h"
#include "search/space/space_builder.h"

// Invented machines, for running the search with no processes and no clock.
namespace autotune::testing {

using Simulator = std::function<Measurement(const Config&)>;

inline double Amount(const Config& config, KnobName name) {
  return static_cast<double>(Count(config, name));
}

inline Measurement Timed(const Config& config, double step_seconds) {
  return {.config = config,
          .samples_per_second = static_cast<double>(GlobalBatch(config)) / step_seconds,
          .step_seconds = step_seconds,
          .wall_seconds = 1 + 3 * step_seconds};
}

inline Measurement Failed(const Config& config, Status status) {
  return {.config = config, .status = status, .message = "invented", .wall_seconds = 1};
}

// Each process is off by a factor of its own, and each of its three steps by another.
inline Simulator Noisy(const Simulator& machine, std::mt19937& random, double process,
                       double step) {
  return [=, &random](const Config& config) {
    std::normal_distribution<double> normal;
    Measurement result = machine(config);
    double factor = 0;
    for (int i = 0; i < 3; ++i) factor += std::exp(step * normal(random)) / 3;
    factor *= std::exp(process * normal(random));
    result.step_seconds *= factor;
    result.samples_per_second /= factor;
    return result;
  };
}

inline SpaceRequest RequestOf(const std::map<std::string, std::string>& knobs,
                              const BatchLimits& limits = {}) {
  SpaceRequest request{.machine = {.cpus = 1024}, .limits = limits};
  for (const auto& [knob, values] : knobs) request.choices[knob] = ParseChoices(knob, values);
  return request;
}

struct Simulated : Recommendation {
  double seconds = 0;
};

inline Simulated Simulate(const Space& space, const SearchOptions& options,
                          const Simulator& machine) {
  Search search(space, options);
  double seconds = 0;
  while (const auto trial = search.Ask(seconds)) {
    Measurement result = machine(trial->config);
    if (result.wall_seconds > trial->seconds_allowed) {
      result = Failed(trial->config, Status::kTimeout);
      result.wall_seconds = trial->seconds_allowed;
    }
    seconds += result.wall_seconds.value_or(0);
    search.Tell(result);
  }
  return {search.Recommend(), seconds};
}

inline bool HasProvenGain(const Simulated& tune) { return tune.speedup && tune.speedup->proven(); }

// Tunes of a command whose noisy runs take 15 s each, and in which half of the configs gain as much
// as the best.
inline std::vector<Simulated> TunesWithGain(int tunes, double true_gain, double budget_seconds,
                                            bool may_extend_budget) {
  const SpaceRequest request = RequestOf({{knob::kThreads, "1,2"},
                                          {knob::kLayout, "contiguous,channels_last"},
                                          {knob::kAllocator, "default,retain"},
                                          {knob::kFused, "off,on"}});
  const Space space = BuildSpace(request).space;
  const Simulator machine = [&](const Config& config) {
    Measurement result = Timed(config, Count(config, knob::kThreads) == 2 ? 0.1 : 0.1 * true_gain);
    result.wall_seconds = 15;
    return result;
  };
  const SearchOptions options{.budget_seconds = budget_seconds,
                              .baseline = MakeBaseline(request, {{knob::kThreads, 1}}, {}),
                              .watch_seconds = 20,
                              .may_extend_budget = may_extend_budget};
  std::vector<Simulated> results;
  for (int tune = 0; tune < tunes; ++tune) {
    std::mt19937 random(tune);
    results.push_back(Simulate(space, options, Noisy(machine, random, 0.07, 0.02)));
  }
  return results;
}

// Of tunes in which every config is as fast as every other, the number that claim a gain.
inline int FalseGains(int tunes, double process_noise, double step_noise, double drift) {
  const SpaceRequest request = RequestOf({{knob::kBatchSize, "8..64"},
                                          {knob::kAccumulation, "1..8"},
                                          {knob::kThreads, "1,2"},
                                          {knob::kLayout, "contiguous,channels_last"}},
                                         {.global_batch = 64});
  const Space space = BuildSpace(request).space;
  int claims = 0;
  for (int tune = 0; tune < tunes; ++tune) {
    std::mt19937 random(tune);
    // Half of the baselines are given and half assumed, and the budgets allow few rounds or many.
    const Config given = tune % 2 == 0 ? Config{{knob::kBatchSize, int64_t{64}}} : Config{};
    const SearchOptions options{.budget_seconds = 30.0 * (1 + tune % 5),
                                .baseline = MakeBaseline(request, given, {.batch_size = 64})};
    int probes = 0;
    const int change = static_cast<int>(random() % 40);
    const Simulator equal = [&](const Config& config) {
      return Timed(config, ++probes > change ? 0.3 * (1 + drift) : 0.3);
    };
    const Simulated result =
        Simulate(space, options, Noisy(equal, random, process_noise, step_noise));
    claims += HasProvenGain(result);
  }
  return claims;
}

}  // namespace autotune::testing
