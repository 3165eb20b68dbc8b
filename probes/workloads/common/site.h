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
#include "search/domain/measurement.h"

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
  Hardware granted;        // What it was chosen from.
  std::vector<Gpu> shown;  // What the workload can see, in that order. It may use only some.
};

// This host's hardware, or what all hosts of the cluster have.
Hardware HardwareOf(const std::shared_ptr<Cluster>& cluster);

// How a workload comes by its GPUs.
struct GpuUse {
  std::string problem;  // Why it cannot use any; "" if it can.
  // If this is set, autotune hands them out. It leaves out those that others have taken, as long as
  // this many remain. Otherwise the workload is shown all, and may use any of them.
  std::optional<int64_t> least;
};

// The most GPUs that the user's knobs ask for on a node.
int64_t GpusNamedIn(const KnobOptions& knobs);

// Narrows the hardware to what the options ask for. Throws InputError.
Site ChooseSite(const HostOptions& options, const std::shared_ptr<Cluster>& cluster,
                Hardware hardware, const GpuUse& use);

// The same site with just the GPUs that these reports are of, if there are any.
Site NarrowedTo(const std::vector<GpuReport>& reports, const Site& site, HostOptions options);

// What a run's ranks said of their GPUs. Ranks on GPUs that said nothing are taken to use the
// first.
std::vector<GpuReport> GpusReportedIn(const Measurement& run, const Site& site);

}  // namespace autotune
