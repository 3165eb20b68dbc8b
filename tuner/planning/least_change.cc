#include "tuner/planning/least_change.h"

#include <algorithm>
#include <optional>
#include <ranges>

#include "search/space/space_builder.h"
#include "tuner/planning/plan_space.h"

namespace autotune {
namespace {

using Fits = std::function<bool(const Config&)>;

// The global batch is kept where the workload can accumulate.
Config SplitInto(int64_t size, const Config& config, const PlanSubject& subject) {
  Config split{{knob::kBatchSize, size}};
  if (subject.possible.contains(knob::kAccumulation)) {
    split[knob::kAccumulation] =
        Count(config, knob::kBatchSize) * Count(config, knob::kAccumulation) / size;
  }
  return split;
}

std::vector<int64_t> SmallerBatches(const Config& config, const PlanSubject& subject) {
  std::vector<int64_t> sizes = Divisors(Count(config, knob::kBatchSize));
  std::erase_if(sizes, [&](int64_t size) { return size < subject.traits.least_batch; });
  return sizes;
}

// The mildest comes first.
std::vector<Config> Levers(const Config& config, const PlanSubject& subject, const GpuType& gpu,
                           bool may_change_model) {
  const Value fastest = PrecisionsOf(gpu).back();
  const bool has_half = IsHalf(ToString(fastest));
  const bool is_half = IsHalf(Text(config, knob::kPrecision));
  const Value half = is_half ? config.at(knob::kPrecision) : fastest;
  std::vector<Config> levers{{{knob::kFused, "on"}},
                             SplitInto(SmallerBatches(config, subject).front(), config, subject)};
  if (Count(config, knob::kReplicas) > 1) levers.push_back({{knob::kStrategy, "sharded"}});
  levers.push_back({{knob::kRecompute, "on"}});
  if (has_half) levers.push_back({{knob::kPrecision, half}});
  if (may_change_model) {
    if (has_half) levers.push_back({{kWeightsType, half}, {knob::kPrecision, half}});
    levers.push_back({{kMethod, "lora"}});
  }
  const auto is_possible = [&](const auto& change) {
    if (!subject.possible.contains(change.first)) return false;
    const Choices& choices = subject.possible.at(change.first);
    return choices.values.empty() || choices.Allows(change.second);
  };
  std::erase_if(levers, [&](const Config& lever) {
    return Difference(lever, config).empty() || !std::ranges::all_of(lever, is_possible);
  });
  return levers;
}

Config Applying(const std::vector<Config>& levers, Config config) {
  for (const Config& lever : levers) config = With(config, lever);
  return config;
}

// Pulls one lever after another until it fits, and then lets go of those that it can do without.
std::optional<Config> WithFewest(const std::vector<Config>& levers, const Config& config,
                                 const PlanSubject& subject, const Fits& fits) {
  std::vector<Config> pulled;
  while (!fits(Applying(pulled, config))) {
    if (pulled.size() == levers.size()) return std::nullopt;
    pulled.push_back(levers[pulled.size()]);
  }
  for (ptrdiff_t i = std::ssize(pulled) - 2; i >= 0; --i) {
    std::vector<Config> fewer = pulled;
    fewer.erase(fewer.begin() + i);
    if (fits(Applying(fewer, config))) pulled = fewer;
  }
  Config changed = Applying(pulled, config);
  if (changed.at(knob::kBatchSize) == config.at(knob::kBatchSize)) return changed;
  for (const std::vector<int64_t> sizes = SmallerBatches(config, subject);
       const int64_t size : sizes | std::views::reverse) {
    Config larger = With(changed, SplitInto(size, config, subject));
    if (fits(larger)) return larger;
  }
  return changed;
}

}  // namespace

std::vector<Config> LeastChanges(const Config& config, const PlanSubject& subject,
                                 const GpuType& gpu, const Fits& fits) {
  constexpr int64_t kMostGpus = 1024;
  std::vector<Config> configs;
  if (const auto here = WithFewest(Levers(config, subject, gpu, true), config, subject, fits)) {
    configs.push_back(*here);
    const Config changes = Difference(*here, config);
    if (!changes.contains(kWeightsType) && !changes.contains(kMethod)) return configs;
  }
  if (!subject.possible.contains(knob::kStrategy)) return configs;
  for (int64_t gpus = 2 * Count(config, knob::kReplicas); gpus <= kMostGpus; gpus *= 2) {
    const Config more = With(config, {{knob::kReplicas, gpus}, {knob::kStrategy, "sharded"}});
    if (const auto there = WithFewest(Levers(more, subject, gpu, false), more, subject, fits)) {
      configs.push_back(*there);
      break;
    }
  }
  return configs;
}

}  // namespace autotune
