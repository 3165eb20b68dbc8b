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
    : path_(options.path), rows_(MergeRepeats(ReadTable(path_))), most_devices_(common.host.gpus) {
  site_.record.device = kReplayDevice;
  site_.limits.device_memory_bytes = common.host.memory_bytes;
}

Survey TableWorkload::TakeSurvey() const {
  Space configs;
  for (const Measurement& row : rows_) configs.Add(row.config);
  return {.traits = {.has_exact_figures = true},
          .known = KnobsInOrder(rows_.front().config),
          .rows = Given<Space>{std::move(configs), path_.string()},
          .most_devices = most_devices_};
}

Description TableWorkload::Describe() const {
  const std::string name = Slug(path_.stem().string());
  return {.name = name.empty() ? "replay" : name, .record = {.table = path_.string()}};
}

std::unique_ptr<RunningWorkload> TableWorkload::Start(const Supervision& /*supervision*/) const {
  return std::make_unique<RunningTable>(rows_);
}

}  // namespace autotune
