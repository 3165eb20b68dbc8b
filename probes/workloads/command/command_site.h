#pragma once

#include <memory>
#include <vector>

#include "probes/workloads/command/user_command.h"
#include "probes/workloads/common/common_options.h"
#include "probes/workloads/common/site.h"
#include "search/domain/observed.h"

namespace autotune {

// What the runs of a command have shown so far.
struct CommandHistory {
  Hardware hardware;
  Observed seen;           // In the last good run.
  std::vector<Gpu> shown;  // To that run.
  bool ran_out_of_memory = false;
};

// Chooses where the command runs, and records in it how it comes by its GPUs. A command is charged
// only for the GPUs that it uses, and gets idle ones where it is known not to mind which.
Site SettleSite(UserCommand& command, const CommonOptions& common,
                const std::shared_ptr<Cluster>& cluster, const CommandHistory& history);

}  // namespace autotune
