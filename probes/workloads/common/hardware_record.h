#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "probes/ranks/cluster/cluster.h"
#include "probes/system/hardware/hardware.h"

namespace autotune {

// The hardware as files hold it. What was not recorded is "" or 0.

inline constexpr const char* kReplayDevice = "replay";

struct Versions {
  std::string autotune;
  std::string kernel;
  std::string libc;
  std::string driver;
  std::string torch;

  bool operator==(const Versions&) const = default;
};

struct HostRecord {
  std::string name;    // Within a cluster, the name by which the launcher knows it.
  std::string device;  // "cpu", "cuda" or kReplayDevice.
  std::string host;
  std::string cpu_model;
  int64_t cpus = 0;
  int64_t cores = 0;
  std::string cpus_limited_by;
  double memory_bytes = 0;
  double free_bytes = 0;
  std::vector<Gpu> gpus;
  Versions versions;
};

struct ClusterRecord {
  std::string launcher;
  std::string interface;
  std::vector<HostRecord> hosts;
};

// On a cluster, its own fields are what all the hosts have.
struct HardwareRecord : HostRecord {
  std::optional<ClusterRecord> cluster;
};

HardwareRecord RecordOf(const Hardware& hardware);
ClusterRecord RecordOf(const Cluster& cluster);

}  // namespace autotune
