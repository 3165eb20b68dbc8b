#include "search/analysis/scaling.h"

#include <algorithm>
#include <map>
#include <string>
#include <tuple>

#include "search/analysis/forecast.h"
#include "search/domain/knobs.h"

namespace autotune {
namespace {

Config OnOneReplica(Config config, bool strong) {
  if (strong)
    config[knob::kBatchSize] = Count(config, knob::kBatchSize) * Count(config, knob::kReplicas);
  config[knob::kReplicas] = 1;
  if (config.contains(knob::kNodes)) config[knob::kNodes] = 1;
  return config;
}

std::map<int64_t, ScalingRow> MeasuredRows(const std::vector<Measurement>& results,
                                           const Config& reference, bool strong) {
  std::map<int64_t, ScalingRow> rows;
  for (const Measurement& result : results) {
    const Config& config = result.config;
    Config others = Difference(config, reference);
    std::erase_if(others, [&](const auto& entry) {
      const std::string& knob = entry.first;
      return knob == knob::kReplicas || knob == knob::kNodes || !HasEffect(knob, config) ||
             (strong && (knob == knob::kBatchSize || knob == knob::kAccumulation));
    });
    if (!result.ok() || !others.empty() ||
        (strong && GlobalBatch(config) != GlobalBatch(reference)))
      continue;
    ScalingRow& row = rows[Count(config, knob::kReplicas)];
    if (result.samples_per_second > row.samples_per_second)
      row = {config, result.samples_per_second};
  }
  return rows;
}

std::vector<ScalingRow> ScalingTable(const std::vector<Measurement>& results,
                                     const Config& reference, bool strong) {
  if (strong && !reference.contains(knob::kBatchSize)) return {};
  std::map<int64_t, ScalingRow> rows = MeasuredRows(results, reference, strong);
  if (!rows.contains(1)) {
    const Config single = OnOneReplica(reference, strong);
    const Prediction guess = Forecaster(results).Predict({single}).front();
    if (!guess.unanswerable.empty()) return {};
    rows[1] = {single, guess.SamplesPerSecond().value, false};
  }
  std::vector<ScalingRow> table;
  for (auto [replicas, row] : rows) {
    row.speedup = row.samples_per_second / rows.at(1).samples_per_second;
    row.efficiency = row.speedup / static_cast<double>(row.replicas());
    table.push_back(row);
  }
  return table;
}

}  // namespace

std::optional<Config> ScalingReference(const std::vector<Measurement>& results,
                                       const Measurement* preferred) {
  if (preferred != nullptr && Count(preferred->config, knob::kReplicas) > 1)
    return preferred->config;
  const auto most = std::ranges::max_element(results, {}, [](const Measurement& result) {
    return std::tuple(result.ok(), Count(result.config, knob::kReplicas),
                      result.samples_per_second);
  });
  if (most == results.end() || !most->ok() || Count(most->config, knob::kReplicas) == 1)
    return std::nullopt;
  return most->config;
}

std::vector<Config> MissingSingles(const std::vector<Measurement>& results,
                                   const Config& reference) {
  std::vector<Config> missing;
  for (const bool strong : {false, true}) {
    const Config single = OnOneReplica(reference, strong);
    if (single.size() == reference.size() &&
        !MeasuredRows(results, reference, strong).contains(1) &&
        std::ranges::count(results, single, &Measurement::config) == 0) {
      missing.push_back(single);
    }
  }
  return missing;
}

void AddReplicaTables(const std::vector<Measurement>& results, const Config& reference,
                      Scaling& scaling) {
  scaling.weak = ScalingTable(results, reference, false);
  scaling.strong = ScalingTable(results, reference, true);
}

}  // namespace autotune
