#pragma once

#include <memory>
#include <string>

#include "base/json.h"
#include "probes/ranks/cluster/cluster.h"
#include "probes/ranks/local/worker_info.h"
#include "probes/system/hardware/hardware.h"
#include "tuner/cli/options.h"
#include "tuner/job/job.h"

namespace autotune {

// This host's, or what all hosts of the cluster have.
Hardware HardwareOf(const std::shared_ptr<Cluster>& cluster);

// Why the worker cannot use the GPUs there; "" if it can.
std::string CudaProblemOf(const std::shared_ptr<Cluster>& cluster, const WorkerInfo& worker);

// Narrows the hardware to what --gpus, --cpus and --device ask for, and gives the job its
// machine, memory limits, hardware description and the warnings about them.
// `cuda_problem` says why the workload cannot use GPUs, or is "". Throws InputError.
Hardware ChooseMachine(const Options& options, Hardware hardware, const std::string& cuda_problem,
                       Job& job);

Json ToJson(const Hardware& hardware);

// The part of the description on which measurements depend: no host name, no free memory.
Json StableIdentity(const Json& hardware);

}  // namespace autotune
