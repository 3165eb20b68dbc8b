#include "search/space/baseline.h"

#include <algorithm>
#include <map>
#include <utility>

#include "search/domain/knob_table.h"
#include "search/domain/knobs.h"

namespace autotune {
namespace {

// Anything up to the target beats anything above it.
double Miss(int64_t value, int64_t target) {
  return value <= target ? 1 - static_cast<double>(value) / static_cast<double>(target)
                         : static_cast<double>(value);
}

// Compared in order: the smaller is the more customary.
std::vector<double> DistanceFromDefaults(const Space& space, size_t index,
                                         const BaselineDefaults& defaults) {
  const Config config = space.At(index);
  const int64_t replicas = Count(config, knob::kReplicas);
  std::vector<double> misses{Miss(Count(config, knob::kNodes), defaults.nodes),
                             Miss(replicas, defaults.replicas * Count(config, knob::kNodes)),
                             Miss(Count(config, knob::kThreads),
                                  std::max<int64_t>(1, defaults.cores / PerNode(replicas, config))),
                             Miss(Count(config, knob::kBatchSize), defaults.batch_size),
                             static_cast<double>(Count(config, knob::kAccumulation)),
                             Miss(Count(config, knob::kWorkers, 0) + 1, defaults.workers + 1)};
  for (size_t d = 0; d < space.dimensions().size(); ++d) {
    const std::string& name = space.dimensions()[d].name;
    const Knob* knob = FindKnob(name);
    // Where the default depends on the device, the first of the choices is the one that suits it.
    const bool is_default =
        knob != nullptr && !knob->default_on_gpus && knob->default_value == config.at(name);
    misses.push_back(is_default ? -1.0 : space.levels(index)[d]);
  }
  return misses;
}

std::vector<std::string> KnobsNotIn(const Config& config, const Config& given) {
  std::vector<std::string> names = KnobsInOrder(config);
  std::erase_if(names, [&](const std::string& name) { return given.contains(name); });
  return names;
}

Space SpaceAround(SpaceRequest request, const Config& given) {
  request.in_between = false;
  request.oversubscribe = true;
  for (const auto& [knob, value] : given) request.choices[knob] = {{value}};
  try {
    return BuildSpace(request).space;
  } catch (const InputError&) {
    // Today's run need not keep to the limits that the tuned one must.
    request.limits = {};
    if (!given.contains(knob::kAccumulation) && request.choices.contains(knob::kAccumulation)) {
      request.choices[knob::kAccumulation] = {{int64_t{1}}};
    }
    return BuildSpace(request).space;
  }
}

}  // namespace

std::vector<Config> FillWithDefaults(const Space& space, const std::vector<std::string>& listed,
                                     const BaselineDefaults& defaults) {
  std::map<Config, size_t> position;
  std::vector<std::pair<std::vector<double>, size_t>> best;
  for (size_t index = 0; index < space.size(); ++index) {
    Config mix = space.At(index);
    std::erase_if(mix,
                  [&](const auto& knob) { return std::ranges::count(listed, knob.first) == 0; });
    const std::pair candidate{DistanceFromDefaults(space, index, defaults), index};
    const auto [entry, is_new] = position.try_emplace(mix, best.size());
    if (is_new) best.push_back(candidate);
    best[entry->second] = std::min(best[entry->second], candidate);
  }
  std::vector<Config> configs;
  configs.reserve(best.size());
  for (const auto& [distance, index] : best) configs.push_back(space.At(index));
  return configs;
}

Baseline MakeBaseline(const SpaceRequest& request, const Config& given,
                      const BaselineDefaults& defaults) {
  const Space around = SpaceAround(request, given);
  const Config wanted = FillWithDefaults(around, {}, defaults).front();
  Baseline baseline{.given = !given.empty(), .assumed = KnobsNotIn(wanted, given)};
  for (const Config& candidate : FillWithDefaults(around, {knob::kBatchSize}, defaults)) {
    if (Count(candidate, knob::kBatchSize) < Count(wanted, knob::kBatchSize))
      baseline.candidates.push_back(candidate);
  }
  std::ranges::sort(baseline.candidates, {},
                    [](const Config& c) { return Count(c, knob::kBatchSize); });
  baseline.candidates.push_back(wanted);
  baseline.may_win = request.limits.Allow(GlobalBatch(wanted));
  return baseline;
}

Baseline BaselineAmong(const Space& rows, const Config& given) {
  Space matching;
  for (size_t index = 0; index < rows.size(); ++index) {
    const Config row = rows.At(index);
    if (Difference(given, row).empty()) matching.Add(row);
  }
  if (matching.size() == 0) {
    throw InputError("no row of the table matches the baseline " + ToString(given));
  }
  const Config wanted = FillWithDefaults(matching, {}, {}).front();
  return {.candidates = {wanted}, .given = true, .assumed = KnobsNotIn(wanted, given)};
}

}  // namespace autotune
