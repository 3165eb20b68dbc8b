#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "probes/ranks/cluster/cluster.h"
#include "probes/ranks/probe.h"
#include "probes/ranks/supervisor.h"
#include "probes/steps/metric.h"
#include "probes/system/hardware/hardware.h"
#include "probes/system/sandbox/sandbox.h"
#include "probes/workloads/command/placeholders.h"
#include "probes/workloads/command/user_command.h"
#include "search/domain/measurement.h"
#include "search/domain/trial.h"

namespace autotune {

struct CommandWorkload {
  UserCommand command;
  std::vector<std::string> probe_arguments;
  std::optional<Metric> metric;
  std::optional<Placeholder> samples_per_step;  // Of all replicas together.
  std::optional<Sandbox> sandbox;               // None: writes are real.
  std::vector<Gpu> gpus;
  bool hides_gpus = false;  // The user chose the CPU on a machine that has some.
  std::shared_ptr<Cluster> cluster;
};

// Runs the user's command until enough of its steps have been seen.
class CommandProbe : public Probe {
 public:
  CommandProbe(CommandWorkload workload, SupervisorOptions options);

  std::optional<Measurement> Run(const Trial& trial) override;

 private:
  CommandWorkload workload_;
  SupervisorOptions options_;
};

}  // namespace autotune
