#pragma once

#include <memory>
#include <string>
#include <vector>

#include "probes/ranks/cluster/cluster.h"
#include "probes/ranks/running_workload.h"
#include "probes/system/hardware/hardware.h"
#include "probes/workloads/common/common_options.h"
#include "probes/workloads/common/hardware_record.h"
#include "search/domain/finding.h"
#include "search/domain/machine.h"

namespace autotune {

// Where a workload runs: the part of the hardware that it may use, and the limits there.
struct Site {
  std::shared_ptr<Cluster> cluster;  // Null on this host alone.
  std::vector<Gpu> gpus;             // On each node. It is empty for the CPU.
  Machine machine;
  ProbeLimits limits;
  HardwareRecord record;
  std::string name;  // Fit for a file name.
  std::vector<Finding> warnings;
};

// This host's hardware, or what all hosts of the cluster have.
Hardware HardwareOf(const std::shared_ptr<Cluster>& cluster);

// Narrows the hardware to what the options ask for. `cuda_problem` says why the workload cannot use
// GPUs, or is "". Throws InputError.
Site ChooseSite(const HostOptions& options, const std::shared_ptr<Cluster>& cluster,
                Hardware hardware, const std::string& cuda_problem);

}  // namespace autotune
