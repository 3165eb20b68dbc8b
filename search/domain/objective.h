#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "search/domain/config.h"
#include "search/domain/measurement.h"
#include "search/domain/parallelism.h"

namespace autotune {

// This file alone says which of two results is the better, and which results may win. Whether a
// gain over the baseline is sure enough to act on is for the confirmation to say.

// Rates this close are a tie, and a smaller gain is not worth looking for.
inline constexpr double kTie = 0.02;
inline constexpr double kDefaultHeadroom = 0.1;

// How much of the user's work a config gets done in a second; 0 for one that failed.
inline double WorkRate(const Measurement& result) {
  return result.work_per_second.value_or(result.samples_per_second);
}

// The good result with the highest rate; null if none is good.
const Measurement* Fastest(std::span<const Measurement> results);

// A measurement beside the rate by which it is ranked. That may be an estimate which takes the luck
// out of a single probe. The measurement itself is never changed.
struct Rated {
  Measurement measured;
  double rate = 0;
};

// The good results, each rated by its own figure.
std::vector<Rated> RatedAsMeasured(std::span<const Measurement> results);

// The same config in bf16, if it is in fp16. That needs no loss scaling, and so wins a tie.
Config WithoutLossScaling(Config config);

// The best of results that may all win. Among those within a tie of the fastest it prefers the
// smallest global batch, then full precision, then bf16, then the fewest devices, then the least
// memory.
const Rated& BestOf(std::span<const Rated> results);

// What a config is charged for. Where several hosts train on their CPUs, each host is one device.
enum class Charge : uint8_t { kDevices, kNodes };

// The conditions that a winner must meet.
struct Objective {
  std::optional<double> memory_limit_bytes;  // On a result's memory_bytes.
  double headroom = 0;                       // The share of that limit which must stay free.
  // What the user trains with today needs no headroom, since it is known to run. Nor does a config
  // that needs no more memory than that was seen to.
  std::optional<Config> todays_config;
  std::optional<double> todays_bytes;
  BatchLimits batch_limits;              // On the global batch that a config asks for.
  BatchLimits observed_limits;           // On the global batch that a run is seen to use.
  bool limits_each_replica = false;      // The second is on each replica's share of it.
  std::optional<double> min_efficiency;  // The share of its ideal rate that it must reach.
  Charge charge = Charge::kDevices;

  std::optional<double> UsableBytes() const;

  // True if the run succeeded and left the headroom free.
  bool Fits(const Measurement& result) const;

  // True if the run ran out of memory, or succeeded without leaving the headroom free.
  bool IsTooLarge(const Measurement& result) const;

  bool KeepsObservedLimits(const Measurement& result) const;

  // True if the run fits, and both its config and what it really did keep to the batch limits.
  bool MayWin(const Measurement& result) const;

  // The devices or nodes that a config is charged for.
  int64_t Charged(const Config& config) const;

  // The fastest of the results that are charged least. There must be one.
  const Rated& Leanest(std::span<const Rated> results) const;

  // The rate at which a config would get as much from each device as `leanest` does.
  double IdealRate(const Config& config, const Rated& leanest) const;

  // The results that reach min_efficiency beside the leanest among them.
  std::vector<Rated> ScalingWell(std::vector<Rated> results) const;
};

}  // namespace autotune
