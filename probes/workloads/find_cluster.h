#pragma once

#include <memory>
#include <string>

#include "base/input_error.h"
#include "probes/ranks/cluster/cluster.h"
#include "probes/workloads/common/common_options.h"
#include "probes/workloads/common/hardware_record.h"
#include "probes/workloads/job_options.h"
#include "search/domain/config.h"

namespace autotune {

// Fewer hosts answer than the job cannot do without.
class HostsMissing : public InputError {
 public:
  using InputError::InputError;
};

// The hosts that --hosts names or Slurm has granted, once each has shown that it has what the job
// needs. It is null if the job runs on this host alone. Throws InputError.
std::shared_ptr<Cluster> FindCluster(const JobOptions& job);

// The options with the nodes of a tuned config and, where they leave them open, the interface and
// the MPI hosts that it was tuned on. `origin` names the tuned file.
CommonOptions WithTunedCluster(CommonOptions options, const HardwareRecord& hardware,
                               const Config& config, const std::string& origin);

}  // namespace autotune
