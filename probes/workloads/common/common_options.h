#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/given.h"
#include "probes/ranks/cluster/launcher.h"
#include "search/domain/finding.h"
#include "search/space/knob_options.h"

namespace autotune {

enum class Device : uint8_t { kAny, kCpu, kGpu };

// How much of each host a job may use, and for how long. What the user left open is absent.
struct HostOptions {
  Device device = Device::kAny;
  std::optional<int64_t> gpus;
  std::optional<int64_t> cpus;
  std::optional<double> memory_bytes;
  std::optional<double> host_memory_bytes;
  std::optional<double> probe_seconds;
  std::optional<double> startup_seconds;
};

struct ClusterOptions {
  std::optional<Given<Launcher::Kind>> launcher;
  std::optional<Given<std::string>> hosts;  // Their names, with commas between.
  std::string interface;
};

// The options that every kind of workload has.
struct CommonOptions {
  KnobOptions knobs;
  HostOptions host;
  ClusterOptions cluster;
  std::optional<double> headroom;
  std::optional<double> min_efficiency;
  uint64_t seed = 0;
  std::filesystem::path store_folder;
  bool is_dry_run = false;
  bool needs_worker = false;      // The caller will start the worker, whatever the workload is.
  std::vector<Finding> warnings;  // About the options themselves.
};

}  // namespace autotune
