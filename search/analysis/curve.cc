#include "search/analysis/curve.h"

#include <algorithm>
#include <cstdint>
#include <set>

#include "search/domain/knobs.h"

namespace autotune {
namespace {

// Empty unless all are whole and none is negative.
std::set<int64_t> CountsIn(const std::vector<Measurement>& results, const std::string& knob) {
  std::set<int64_t> counts;
  for (const Measurement& result : results) counts.insert(Count(result.config, knob, -1));
  return counts.empty() || *counts.begin() < 0 ? std::set<int64_t>() : counts;
}

}  // namespace

bool Curve::PassesThrough(const Config& config) const {
  return std::ranges::any_of(points, [&](const Prediction& point) {
    return std::ranges::none_of(Difference(config, point.config),
                                [&](const auto& other) { return HasEffect(other.first, config); });
  });
}

std::optional<Curve> CurveThrough(const Config& config, const std::vector<Measurement>& results,
                                  const std::optional<Measurement>& baseline) {
  std::vector<Measurement> good;
  std::ranges::copy_if(results, std::back_inserter(good), &Measurement::ok);
  const std::vector<std::string> knobs = KnobsInOrder(config);
  // A knob that the user has pinned has another value in the baseline alone.
  std::vector<Measurement> searched = good;
  std::erase_if(searched, [&](const Measurement& result) {
    return baseline && result.config == baseline->config && result.config != config;
  });
  const auto varied = std::ranges::find_if(knobs, [&](const std::string& knob) {
    // The others divide the work, and cannot change alone.
    const bool free = knob != knob::kReplicas && knob != knob::kNodes && HasEffect(knob, config);
    return free && CountsIn(searched, knob).size() > 1;
  });
  if (varied == knobs.end()) return std::nullopt;

  Curve curve{*varied};
  const int64_t total = GlobalBatch(config);
  const auto keeps_total = [&](const Measurement& result) {
    return GlobalBatch(result.config) == total;
  };
  // All but the baseline, which need not keep to the limits.
  curve.holds_global_batch =
      curve.knob == knob::kBatchSize && config.contains(knob::kAccumulation) &&
      std::ranges::count_if(good, keeps_total) >= std::max<int64_t>(2, std::ssize(good) - 1);
  std::set<int64_t> counts = CountsIn(good, curve.knob);
  for (const Value& doubling : RangeOf(*counts.begin(), *counts.rbegin()).values)
    counts.insert(std::get<int64_t>(doubling));

  std::vector<Config> configs;
  for (const int64_t count : counts) {
    Config point = config;
    point[curve.knob] = count;
    if (curve.holds_global_batch) {
      const int64_t micro_batch = count * Count(config, knob::kReplicas);
      if (total % micro_batch != 0) continue;
      point[knob::kAccumulation] = total / micro_batch;
    }
    configs.push_back(point);
  }
  if (configs.size() < 2) return std::nullopt;
  curve.points = Forecaster(results).Predict(configs);
  return curve;
}

}  // namespace autotune
