#pragma once

#include <memory>
#include <string>

#include "probes/ranks/cluster/cluster.h"
#include "probes/ranks/cluster/host.h"
#include "probes/ranks/local/worker_info.h"
#include "search/domain/finding.h"

namespace autotune {

Finding LossFinding(const Cluster::Loss& loss);

// The problem of the first host that has one of this kind, with its name; "" if none has.
std::string ProblemOf(const Cluster& cluster, std::string Host::* kind);

// Why the worker cannot use the GPUs of the cluster, or of this host if that is null; "" if it can.
std::string CudaProblemOf(const std::shared_ptr<Cluster>& cluster, const WorkerInfo& worker);

}  // namespace autotune
