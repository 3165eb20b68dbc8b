#include "probes/workloads/table/replay.h"

#include <algorithm>

#include "probes/system/process/interrupt.h"

namespace autotune {

RunningTable::RunningTable(const std::vector<Measurement>& rows) {
  for (const Measurement& row : rows) rows_.emplace(row.config, row);
}

std::optional<Measurement> RunningTable::Run(const Trial& trial) {
  if (Interrupted()) return std::nullopt;
  return rows_.at(trial.config);
}

std::vector<Measurement> MergeRepeats(const std::vector<Measurement>& rows) {
  std::map<Config, size_t> position;
  std::vector<std::vector<Measurement>> groups;
  for (const Measurement& row : rows) {
    const auto [entry, is_new] = position.try_emplace(row.config, groups.size());
    if (is_new) groups.emplace_back();
    groups[entry->second].push_back(row);
  }
  std::vector<Measurement> merged;
  for (std::vector<Measurement>& group : groups) {
    if (std::ranges::any_of(group, &Measurement::ok)) {
      std::erase_if(group, [](const Measurement& row) { return !row.ok(); });
    }
    if (group.size() == 1 || !group.front().ok()) {
      merged.push_back(group.front());
      continue;
    }
    Measurement pooled = Pool(group);
    if (pooled.wall_seconds) *pooled.wall_seconds /= static_cast<double>(group.size());
    merged.push_back(pooled);
  }
  return merged;
}

}  // namespace autotune
