#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "probes/workloads/common/hardware_record.h"
#include "probes/workloads/common/workload.h"
#include "probes/workloads/common/workload_record.h"
#include "tuner/formats/job_fields.h"
#include "tuner/formats/values.h"

namespace autotune {

// The part of the hardware on which measurements depend. It has no host name and no free memory.

struct StableGpu {
  std::string name;
  double memory_bytes = 0;

  bool operator==(const StableGpu&) const = default;
};

struct StableHost {
  std::string device;
  std::string cpu_model;
  int64_t cpus = 0;
  int64_t cores = 0;
  Versions versions;
  std::vector<StableGpu> gpus;
};

struct StableCluster {
  std::string interface;
  std::vector<StableHost> hosts;
};

struct StableHardware : StableHost {
  std::optional<StableCluster> cluster;
};

// Probes under the same key can stand in for each other. Its fingerprint names their file, so the
// order of the keys below is part of the format.
struct StoreKey {
  WorkloadRecord workload;
  StableHardware hardware;
  std::string environment;
  std::string code;
  std::string files;
};

StableHardware StablePartOf(const HardwareRecord& hardware);

// A fingerprint of the variables of this process that change how fast a child trains.
std::string EnvironmentFingerprint();

StoreKey StoreKeyOf(const Description& workload, const HardwareRecord& hardware);

template <typename Visitor>
void Fields(Visitor& v, StableGpu& gpu) {
  v.Always("name", gpu.name);
  v.Always("memory_bytes", gpu.memory_bytes);
}

template <typename Visitor>
void Fields(Visitor& v, StableHost& host) {
  v.Always("device", host.device);
  v.Required("cpu_model", host.cpu_model);
  v.Required("cpus", host.cpus);
  v.Always("cores", host.cores);
  v.Required("versions", host.versions);
  v.IfSet("gpus", host.gpus);
}

template <typename Visitor>
void Fields(Visitor& v, StableCluster& cluster) {
  v.Always("interface", cluster.interface);
  v.Always("hosts", cluster.hosts);
}

template <typename Visitor>
void Fields(Visitor& v, StableHardware& hardware) {
  Fields(v, static_cast<StableHost&>(hardware));
  v.IfSet("cluster", hardware.cluster);
}

template <typename Visitor>
void Fields(Visitor& v, StoreKey& key) {
  v.Required("workload", key.workload);
  v.Required("hardware", key.hardware);
  v.Always("environment", key.environment);
  v.IfSet("code", key.code);
  v.IfSet("files", key.files);
}

}  // namespace autotune
