#include "tuner/reporting/terminal/scaling_text.h"

#include <utility>
#include <vector>

#include <fmt/format.h>

#include "base/humanize.h"
#include "search/analysis/node_costs.h"
#include "search/domain/config.h"
#include "search/domain/knob_names.h"
#include "tuner/reporting/terminal/layout.h"

namespace autotune {

namespace {

std::string DescribeNodes(const std::vector<NodeCost>& costs) {
  std::vector<std::vector<std::string>> rows{{"nodes", "replicas", "global batch", "samples/s",
                                              "speedup", "efficiency",
                                              "device-hours a million samples"}};
  for (const NodeCost& row : costs) {
    rows.push_back(
        {std::to_string(row.nodes()), std::to_string(Count(row.config, knob::kReplicas)),
         row.config.contains(knob::kBatchSize) ? std::to_string(GlobalBatch(row.config)) : "",
         FormatNumber(row.samples_per_second), fmt::format("{:.2f}x", row.speedup),
         fmt::format("{:.0f}%", 100 * row.efficiency), FormatNumber(row.device_hours)});
  }
  return costs.empty() ? "" : "\nThe best seen on each count of nodes\n" + Columns(rows, 0);
}

}  // namespace

std::string DescribeScaling(const Scaling& scaling) {
  std::vector<std::vector<std::string>> rows{
      {"", "replicas", "global batch", "samples/s", "speedup", "efficiency"}};
  for (const auto& [name, table] :
       {std::pair{"weak", &scaling.weak}, {"strong", &scaling.strong}}) {
    for (const ScalingRow& row : *table) {
      rows.push_back(
          {row.replicas() == 1 ? name : "", std::to_string(row.replicas()),
           row.config.contains(knob::kBatchSize) ? std::to_string(GlobalBatch(row.config)) : "",
           (row.measured ? "" : "(estimate) ") + FormatNumber(row.samples_per_second),
           fmt::format("{:.2f}x", row.speedup), fmt::format("{:.0f}%", 100 * row.efficiency)});
    }
  }
  return (rows.size() == 1 ? "" : "\nScaling\n" + Columns(rows, 1)) + DescribeNodes(scaling.nodes);
}

}  // namespace autotune
