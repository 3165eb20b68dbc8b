#include "probes/workloads/table/table_workload.h"

#include <string>
#include <utility>

#include "base/given.h"
#include "base/names.h"
#include "probes/workloads/common/hardware_record.h"
#include "probes/workloads/table/replay.h"
#include "probes/workloads/table/table.h"
#include "search/domain/knobs.h"
#include "search/space/space.h"

namespace autotune {

TableWorkload::TableWorkload(const TableOptions& options, const CommonOptions& common)
    : path_(options.path), table_(ReadTable(path_)), most_devices_(common.host.gpus) {
  table_.rows = MergeRepeats(table_.rows);
  site_.warnings = table_.warnings;
  site_.record.device = kReplayDevice;
  site_.limits.device_memory_bytes = common.host.memory_bytes;
}

Survey TableWorkload::TakeSurvey() const {
  Space configs;
  for (const Measurement& row : table_.rows) configs.Add(row.config);
  return {.traits = {.has_exact_figures = true},
          .known = KnobsInOrder(table_.rows.front().config),
          .rows = Given<Space>{std::move(configs), path_.string()},
          .most_devices = most_devices_};
}

Description TableWorkload::Describe() const {
  const std::string name = Slug(path_.stem().string());
  return {.name = name.empty() ? "replay" : name,
          .record = {.table = path_.string()},
          .columns = table_.columns};
}

std::unique_ptr<RunningWorkload> TableWorkload::Start(const Supervision& /*supervision*/) const {
  return std::make_unique<RunningTable>(table_.rows);
}

}  // namespace autotune
