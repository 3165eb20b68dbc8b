#include "search/domain/efficiency.h"

#include <algorithm>
#include <map>
#include <tuple>

namespace autotune {

int64_t Charged(const Config& config, Charge charge) {
  return charge == Charge::kNodes ? Count(config, knob::kNodes) : DevicesUsed(config);
}

const Measurement* LeanestResult(std::span<const Measurement> results, Charge charge) {
  const auto leanest = std::ranges::min_element(results, {}, [&](const Measurement& result) {
    return std::tuple(!result.ok(), Charged(result.config, charge), -result.samples_per_second);
  });
  return leanest != results.end() && leanest->ok() ? &*leanest : nullptr;
}

double IdealRate(const Config& config, const Measurement& leanest, Charge charge) {
  return leanest.samples_per_second * static_cast<double>(Charged(config, charge)) /
         static_cast<double>(Charged(leanest.config, charge));
}

std::vector<NodeCost> CostsByNodes(const std::vector<Measurement>& results, const Measurement* best,
                                   Charge charge) {
  constexpr double kHoursInMillionSeconds = 1e6 / 3600;
  std::map<int64_t, const Measurement*> fastest;
  for (const Measurement& result : results) {
    if (!result.ok()) continue;
    const Measurement*& known = fastest[Count(result.config, knob::kNodes)];
    if (known == nullptr || result.samples_per_second > known->samples_per_second) known = &result;
  }
  if (fastest.size() < 2) return {};
  if (best != nullptr) fastest[Count(best->config, knob::kNodes)] = best;
  std::vector<Measurement> standing = results;
  // A rival that a tie or the confirmation has put behind the best is no yardstick for it.
  std::erase_if(standing, [&](const Measurement& result) {
    return best != nullptr && Charged(result.config, charge) == Charged(best->config, charge);
  });
  if (best != nullptr) standing.push_back(*best);
  const Measurement& leanest = *LeanestResult(standing, charge);

  std::vector<NodeCost> rows;
  rows.reserve(fastest.size());
  for (const auto& [nodes, result] : fastest) {
    const double rate = result->samples_per_second;
    rows.push_back(
        {result->config, rate, rate / fastest.begin()->second->samples_per_second,
         rate / IdealRate(result->config, leanest, charge),
         kHoursInMillionSeconds * static_cast<double>(Charged(result->config, charge)) / rate});
  }
  return rows;
}

}  // namespace autotune
