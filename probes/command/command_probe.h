#pragma once

#include <optional>
#include <string>
#include <vector>

#include "probes/command/metric.h"
#include "probes/command/sandbox.h"
#include "probes/command/user_command.h"
#include "probes/probe.h"
#include "probes/supervisor.h"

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
