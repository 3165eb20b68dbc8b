#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>

#include "probes/ranks/running_workload.h"
#include "probes/workloads/common/common_options.h"
#include "probes/workloads/common/site.h"
#include "probes/workloads/common/workload.h"
#include "probes/workloads/table/table.h"
#include "search/space/survey.h"

namespace autotune {

struct TableOptions {
  std::filesystem::path path;
};

// A recorded table, which stands in for both the training and the hardware. No knob is bound, since
// it has only the configs of its rows.
class TableWorkload : public Workload {
 public:
  // Throws InputError.
  TableWorkload(const TableOptions& options, const CommonOptions& common);

  const Site& site() const override { return site_; }
  Survey TakeSurvey() const override;
  Description Describe() const override;
  std::unique_ptr<RunningWorkload> Start(const Supervision& supervision) const override;

 private:
  std::filesystem::path path_;
  Table table_;
  std::optional<int64_t> most_devices_;
  Site site_;
};

}  // namespace autotune
