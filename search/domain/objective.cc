#include "search/domain/objective.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "search/domain/knob_table.h"

namespace autotune {

namespace {

bool ReducesPrecision(const Config& config) {
  return std::ranges::any_of(KnobTable(), [&](const Knob& knob) {
    return knob.changes == Changes::kPrecision && !Text(config, knob.name).empty() &&
           config.at(knob.name) != knob.default_value;
  });
}

}  // namespace

Config WithoutLossScaling(Config config) {
  if (Text(config, knob::kPrecision) == "fp16") config[knob::kPrecision] = "bf16";
  return config;
}

const Measurement* Fastest(std::span<const Measurement> results) {
  const auto fastest = std::ranges::max_element(results, {}, WorkRate);
  return fastest != results.end() && fastest->ok() ? &*fastest : nullptr;
}

std::vector<Rated> RatedAsMeasured(std::span<const Measurement> results) {
  std::vector<Rated> rated;
  for (const Measurement& result : results) {
    if (result.ok()) rated.push_back({result, WorkRate(result)});
  }
  return rated;
}

const Rated& BestOf(std::span<const Rated> results) {
  const double fastest = std::ranges::max_element(results, {}, &Rated::rate)->rate;
  return *std::ranges::min_element(results, {}, [&](const Rated& result) {
    const Config& config = result.measured.config;
    const bool is_behind = result.rate * (1 + kTie) < fastest;
    return std::tuple(is_behind, GlobalBatch(config), ReducesPrecision(config),
                      WithoutLossScaling(config) != config, DevicesUsed(config),
                      result.measured.memory_bytes, -result.rate);
  });
}

std::optional<double> Objective::UsableBytes() const {
  if (!memory_limit_bytes) return std::nullopt;
  constexpr double kSameMemory = 1.01;
  const double proven = std::min(*memory_limit_bytes, kSameMemory * todays_bytes.value_or(0));
  return std::max(*memory_limit_bytes * (1 - headroom), proven);
}

bool Objective::Fits(const Measurement& result) const {
  if (!result.ok() || !memory_limit_bytes) return result.ok();
  return result.memory_bytes <=
         (result.config == todays_config ? memory_limit_bytes : UsableBytes());
}

bool Objective::IsTooLarge(const Measurement& result) const {
  return result.status == Status::kOutOfMemory || (result.ok() && !Fits(result));
}

bool Objective::KeepsObservedLimits(const Measurement& result) const {
  const std::optional<int64_t>& observed = result.observed.global_batch;
  const int64_t replicas = limits_each_replica ? Count(result.observed.knobs, knob::kReplicas) : 1;
  return !observed || observed_limits.Allow(*observed / replicas);
}

bool Objective::MayWin(const Measurement& result) const {
  return Fits(result) && batch_limits.Allow(GlobalBatch(result.config)) &&
         KeepsObservedLimits(result);
}

int64_t Objective::Charged(const Config& config) const {
  return charge == Charge::kNodes ? Count(config, knob::kNodes) : DevicesUsed(config);
}

const Rated& Objective::Leanest(std::span<const Rated> results) const {
  return *std::ranges::min_element(results, {}, [&](const Rated& result) {
    return std::pair(Charged(result.measured.config), -result.rate);
  });
}

double Objective::IdealRate(const Config& config, const Rated& leanest) const {
  return leanest.rate * static_cast<double>(Charged(config)) /
         static_cast<double>(Charged(leanest.measured.config));
}

std::vector<Rated> Objective::ScalingWell(std::vector<Rated> results) const {
  if (!min_efficiency || results.empty()) return results;
  const Rated leanest = Leanest(results);
  std::erase_if(results, [&](const Rated& result) {
    return result.rate < *min_efficiency * IdealRate(result.measured.config, leanest);
  });
  return results;
}

}  // namespace autotune
