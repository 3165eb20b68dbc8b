#pragma once

#include <map>
#include <optional>
#include <vector>

#include "probes/ranks/running_workload.h"
#include "search/domain/config.h"
#include "search/domain/measurement.h"
#include "search/domain/trial.h"

namespace autotune {

// Answers from a recorded table, at once.
class RunningTable : public RunningWorkload {
 public:
  explicit RunningTable(const std::vector<Measurement>& rows);

  std::optional<Measurement> Run(const Trial& trial) override;

 private:
  std::map<Config, Measurement> rows_;
};

// One row for each config, in order of first appearance. Good rows that repeat a config are pooled.
std::vector<Measurement> MergeRepeats(const std::vector<Measurement>& rows);

}  // namespace autotune
