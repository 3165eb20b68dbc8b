#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "probes/ranks/local/ranks.h"
#include "probes/steps/early_end.h"
#include "probes/steps/metric.h"
#include "probes/steps/protocol.h"
#include "probes/system/hardware/hardware.h"
#include "probes/system/process/process_tree.h"
#include "search/domain/measurement.h"
#include "search/domain/trial.h"

namespace autotune {

struct ProbeLimits {
  double startup_seconds = 120;  // Until the children say that they are ready.
  double probe_seconds = 180;    // From then on.
  bool per_step = true;          // Each step starts that time anew, so only a hang uses it up.
  std::optional<double> host_memory_bytes;
  std::optional<double> device_memory_bytes;  // Per GPU; set only for a job on GPUs.
};

struct SupervisorOptions {
  ProbeLimits limits;
  std::filesystem::path log_folder;  // The logs of failed probes are kept here.
  std::function<void()> on_tick;     // Called many times a second while a probe runs.
  // With each whole step, and the host memory that the children hold just after it.
  std::function<void(const protocol::Step&, double host_bytes)> on_step;
  std::optional<LeastWork> least_work;  // A command that ends before this has failed.
  // With each rank's own report of a step.
  std::function<void(const protocol::Step&)> on_report;
};

class Cluster;

struct Children {
  MakeLaunchSpec spec;
  size_t ranks = 1;  // The commands of all places together, if each is a rank.
  std::vector<Gpu> gpus;
  std::shared_ptr<Cluster> cluster;  // Null for this host alone.

  // The rest is only for a command of the user's.
  Command users_command;                    // As they would type it.
  std::optional<Command> users_launcher;    // Their own srun, up to its program.
  std::optional<Metric> metric;             // Steps are read off its output.
  std::optional<int64_t> samples_per_step;  // Overrides what it reports.
};

// Starts the children of one probe and watches their steps, memory and time until there is a
// result. No process outlives the call. Nothing if the user interrupted.
// On a cluster, a probe that fails is tried once more on the hosts that still answer.
std::optional<Measurement> Supervise(const Trial& trial, const Children& children,
                                     const SupervisorOptions& options);

}  // namespace autotune
