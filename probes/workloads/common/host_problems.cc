#include "probes/workloads/common/host_problems.h"

#include <fmt/format.h>

namespace autotune {

Finding LossFinding(const Cluster::Loss& loss) {
  return {"host_lost", fmt::format("{} is left out: {}", loss.name, loss.cause)};
}

std::string ProblemOf(const Cluster& cluster, std::string Host::* kind) {
  for (const Host& host : cluster.hosts()) {
    if (!(host.*kind).empty()) return fmt::format("on {}, {}", host.name, host.*kind);
  }
  return "";
}

std::string CudaProblemOf(const std::shared_ptr<Cluster>& cluster, const WorkerInfo& worker) {
  return cluster ? ProblemOf(*cluster, &Host::cuda_problem) : CudaProblem(worker);
}

}  // namespace autotune
