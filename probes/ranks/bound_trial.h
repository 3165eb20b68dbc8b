#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "probes/ranks/cluster/cluster.h"
#include "probes/ranks/local/ranks.h"
#include "probes/steps/metric.h"
#include "probes/system/hardware/hardware.h"
#include "probes/system/process/process_tree.h"
#include "search/domain/measurement.h"

namespace autotune {

// How one trial of a workload becomes processes.
struct BoundTrial {
  MakeLaunchSpec make_spec;
  size_t ranks = 1;  // The commands of all hosts together, if each is a rank.
  std::vector<Gpu> gpus;
  std::shared_ptr<Cluster> cluster;       // Null for this host alone.
  std::optional<Command> users_launcher;  // The user's own srun, up to its program.

  Command shown;  // The command that a failure names, as the user would type it.
  // The program is the user's. It may warm up over any number of steps, need not do as its config
  // says, and tells of its errors only in its output.
  bool is_users = false;
  // The ranks wait at Pacer::kFirstSteps until they are allowed to go on.
  bool is_paced = false;
  double rehearsal_seconds = 0;  // The most that a rehearsal may take. With 0 there is none.

  std::optional<Metric> metric;                 // If set, steps are read off the output.
  std::optional<int64_t> samples_per_step;      // If set, it overrides what the ranks report.
  std::function<void(Measurement&)> interpret;  // If set, it completes a good result.
};

}  // namespace autotune
