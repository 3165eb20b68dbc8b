#include "probes/workloads/common/hardware_record.h"

#include "probes/ranks/cluster/host.h"

namespace autotune {

HardwareRecord RecordOf(const Hardware& hardware) {
  return {{.device = hardware.gpus.empty() ? "cpu" : "cuda",
           .host = hardware.host,
           .cpu_model = hardware.cpu_model,
           .cpus = hardware.cpus,
           .cores = hardware.cores,
           .cpus_limited_by = hardware.cpus_limited_by,
           .memory_bytes = hardware.memory_bytes,
           .free_bytes = hardware.free_bytes,
           .gpus = hardware.gpus,
           .versions = {AUTOTUNE_VERSION, hardware.kernel, hardware.libc, hardware.driver}}};
}

ClusterRecord RecordOf(const Cluster& cluster) {
  ClusterRecord record{cluster.launcher().name(), cluster.launcher().interface};
  for (const Host& host : cluster.hosts()) {
    HostRecord& own = record.hosts.emplace_back(RecordOf(host.hardware));
    own.name = host.name;
    own.versions.torch = host.torch;
  }
  return record;
}

}  // namespace autotune
