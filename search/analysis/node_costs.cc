#include "search/analysis/node_costs.h"

#include <map>

namespace autotune {

std::vector<NodeCost> CostsByNodes(const std::vector<Measurement>& results, const Measurement* best,
                                   const Objective& objective) {
  constexpr double kHoursInMillionSeconds = 1e6 / 3600;
  std::map<int64_t, const Measurement*> fastest;
  for (const Measurement& result : results) {
    if (!result.ok()) continue;
    const Measurement*& known = fastest[Count(result.config, knob::kNodes)];
    if (known == nullptr || WorkRate(result) > WorkRate(*known)) known = &result;
  }
  if (fastest.size() < 2) return {};
  if (best != nullptr) fastest[Count(best->config, knob::kNodes)] = best;
  std::vector<Measurement> standing = results;
  // A rival that a tie or the confirmation has put behind the best is no measure of its efficiency.
  std::erase_if(standing, [&](const Measurement& result) {
    return best != nullptr && objective.Charged(result.config) == objective.Charged(best->config);
  });
  if (best != nullptr) standing.push_back(*best);
  const Rated leanest = objective.Leanest(RatedAsMeasured(standing));

  std::vector<NodeCost> rows;
  rows.reserve(fastest.size());
  for (const auto& [nodes, result] : fastest) {
    const double rate = result->samples_per_second;
    rows.push_back(
        {result->config, rate, rate / fastest.begin()->second->samples_per_second,
         rate / objective.IdealRate(result->config, leanest),
         kHoursInMillionSeconds * static_cast<double>(objective.Charged(result->config)) / rate});
  }
  return rows;
}

}  // namespace autotune
