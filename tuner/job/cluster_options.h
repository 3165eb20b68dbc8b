#pragma once

#include <memory>
#include <string>

#include "base/input_error.h"
#include "base/json.h"
#include "probes/ranks/cluster/cluster.h"
#include "probes/ranks/cluster/host.h"
#include "probes/workloads/command/user_command.h"
#include "search/domain/config.h"
#include "search/domain/finding.h"
#include "tuner/cli/options.h"

namespace autotune {

// Fewer hosts answer than the job cannot do without.
class HostsMissing : public InputError {
 public:
  using InputError::InputError;
};

// The hosts that --hosts names or Slurm has granted, once each has shown that it has what the job
// needs. Null where the job runs on this host alone. `command` is null for a built-in workload.
// Throws InputError.
std::shared_ptr<Cluster> FindCluster(const Options& options, const UserCommand* command);

// Outside a Slurm allocation, the hosts of a tuned file's `hardware` stand in for missing flags.
Options WithTunedCluster(Options options, const Json& hardware, const Config& config);

Json ToJson(const Cluster& cluster);
Finding LossFinding(const Cluster::Loss& loss);

// The first host's that has one, with its name; "" if none has.
std::string ProblemOf(const Cluster& cluster, std::string Host::* kind);

}  // namespace autotune
