#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "probes/ranks/cluster/cluster.h"
#include "probes/ranks/local/worker_info.h"
#include "probes/ranks/running_workload.h"
#include "probes/steps/worker_messages.h"
#include "probes/system/hardware/hardware.h"

namespace autotune {

// Everything but the config that the worker's ranks are started with.
struct WorkerJob {
  WorkerInfo worker;
  ModelSettings settings;
  std::vector<Gpu> gpus;  // Empty for the CPU.
  uint64_t seed = 0;
  std::shared_ptr<Cluster> cluster;
  bool only_all_reduces = false;  // It times the link between the ranks, and trains nothing.
};

// Serves trials with a process of the worker for each replica.
std::unique_ptr<RunningWorkload> StartWorker(const WorkerJob& job, const Supervision& supervision);

}  // namespace autotune
