#include "tuner/output/scaling_text.h"

#include <fmt/format.h>

#include "search/text.h"
#include "tuner/output/terminal.h"

namespace autotune {

std::string DescribeScaling(const Scaling& scaling) {
  std::vector<std::vector<std::string>> rows{
      {"", "replicas", "global batch", "samples/s", "speedup", "efficiency"}};
  for (const auto& [name, table] :
       {std::pair{"weak", &scaling.weak}, {"strong", &scaling.strong}}) {
    for (const ScalingRow& row : *table) {
      rows.push_back(
          {row.replicas() == 1 ? name : "", std::to_string(row.replicas()),
           row.config.contains("batch_size") ? std::to_string(GlobalBatch(row.config)) : "",
           (row.measured ? "" : "(estimate) ") + FormatNumber(row.samples_per_second),
           fmt::format("{:.2f}x", row.speedup), fmt::format("{:.0f}%", 100 * row.efficiency())});
    }
  }
  return rows.size() == 1 ? "" : "\nScaling\n" + Columns(rows, 1);
}

void AddScaling(const Scaling& scaling, Json& document) {
  for (const auto& [name, table] :
       {std::pair{"weak", &scaling.weak}, {"strong", &scaling.strong}}) {
    for (const ScalingRow& row : *table) {
      document["scaling"][name].push_back({{"replicas", row.replicas()},
                                           {"config", ToJson(row.config)},
                                           {"samples_per_second", Number(row.samples_per_second)},
                                           {"speedup", Number(row.speedup)},
                                           {"efficiency", Number(row.efficiency())},
                                           {"measured", row.measured}});
    }
  }
}

}  // namespace autotune
