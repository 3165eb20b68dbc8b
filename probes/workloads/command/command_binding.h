#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "probes/ranks/cluster/cluster.h"
#include "probes/ranks/running_workload.h"
#include "probes/steps/metric.h"
#include "probes/system/hardware/hardware.h"
#include "probes/system/sandbox/sandbox.h"
#include "probes/workloads/command/placeholders.h"
#include "probes/workloads/command/user_command.h"

namespace autotune {

// Everything but the config that a probe of the user's command is started with.
struct CommandJob {
  UserCommand command;
  std::vector<std::string> probe_arguments;
  std::optional<Metric> metric;
  std::optional<Placeholder> samples_per_step;  // Of all replicas together.
  std::optional<Sandbox> sandbox;               // None: writes are real.
  std::vector<Gpu> gpus;
  bool hides_gpus = false;  // The user chose the CPU on a machine that has some.
  std::shared_ptr<Cluster> cluster;
};

// Serves each trial with a run of the command that lasts until enough steps have been seen.
std::unique_ptr<RunningWorkload> StartCommand(CommandJob job, const Supervision& supervision);

}  // namespace autotune
