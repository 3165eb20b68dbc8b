#include "probes/system/hardware/hardware.h"

#include <gnu/libc-version.h>
#include <hwloc.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <memory>
#include <stdexcept>

#include "base/read_file.h"
#include "base/strings.h"
#include "probes/system/hardware/gpus.h"
#include "probes/system/hardware/grants.h"
#include "probes/system/process/memory_watch.h"

namespace autotune {
namespace {

void DetectCpus(Hardware& hardware) {
  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) != 0) throw std::runtime_error("hwloc failed to start");
  const std::unique_ptr<hwloc_topology, void (*)(hwloc_topology_t)> owner(topology,
                                                                          hwloc_topology_destroy);
  const std::unique_ptr<hwloc_bitmap_s, void (*)(hwloc_bitmap_t)> bound(hwloc_bitmap_alloc(),
                                                                        hwloc_bitmap_free);
  if (hwloc_topology_load(topology) != 0) throw std::runtime_error("hwloc found no processors");
  if (hwloc_get_cpubind(topology, bound.get(), HWLOC_CPUBIND_PROCESS) != 0) {
    hwloc_bitmap_fill(bound.get());
  }
  hwloc_bitmap_and(bound.get(), bound.get(), hwloc_topology_get_allowed_cpuset(topology));
  hardware.cpus = std::max(1, hwloc_bitmap_weight(bound.get()));
  if (hardware.cpus < sysconf(_SC_NPROCESSORS_ONLN)) hardware.cpus_limited_by = "affinity";

  int64_t cores = 0;
  for (hwloc_obj_t core = nullptr; (core = hwloc_get_next_obj_covering_cpuset_by_type(
                                        topology, bound.get(), HWLOC_OBJ_CORE, core));) {
    ++cores;
  }
  hardware.cores = cores > 0 ? cores : hardware.cpus;

  hwloc_obj_t package = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PACKAGE, 0);
  const char* model =
      package != nullptr ? hwloc_obj_get_info_by_name(package, "CPUModel") : nullptr;
  hardware.cpu_model = model != nullptr ? Trim(model) : "unknown CPU";
}

std::vector<std::string> CpuPrecisions() {
  const std::string features = ReadIfPresent("/proc/cpuinfo");
  const auto has = [&](const char* flag) { return features.find(flag) != std::string::npos; };
  std::vector<std::string> precisions{"fp32"};
  if (has("avx512_bf16") || has("amx_bf16") || has(" bf16")) precisions.emplace_back("bf16");
  if (has("amx_fp16")) precisions.emplace_back("fp16");
  return precisions;
}

void Apply(const Grant& grant, const char* source, Hardware& hardware) {
  // Threads beyond a fractional quota are throttled, so it rounds down.
  if (grant.cpus && *grant.cpus < static_cast<double>(hardware.cpus)) {
    hardware.cpus = std::max<int64_t>(1, static_cast<int64_t>(*grant.cpus));
    hardware.cpus_limited_by = source;
  }
  hardware.cores = std::min(hardware.cores, hardware.cpus);
  hardware.memory_bytes =
      std::min(hardware.memory_bytes, grant.memory_bytes.value_or(hardware.memory_bytes));
  hardware.free_bytes = std::min(
      {hardware.free_bytes, hardware.memory_bytes, grant.free_bytes.value_or(hardware.free_bytes)});
}

}  // namespace

Hardware DetectHardware() {
  utsname system{};
  uname(&system);
  const std::string memory = ReadIfPresent("/proc/meminfo");
  Hardware hardware{.host = system.nodename,
                    .kernel = system.release,
                    .libc = gnu_get_libc_version(),
                    .cpu_precisions = CpuPrecisions(),
                    .memory_bytes = ProcBytes(memory, "MemTotal:"),
                    .free_bytes = ProcBytes(memory, "MemAvailable:")};
  DetectCpus(hardware);
  Apply(CgroupGrant("/"), "cgroup", hardware);
  Apply(SlurmGrant(), "slurm", hardware);
  DetectGpus(hardware);
  return hardware;
}

double FreeSharedMemory() {
  std::error_code absent;
  const uintmax_t free = std::filesystem::space("/dev/shm", absent).available;
  return absent ? 0 : static_cast<double>(free);
}

std::vector<std::string> NativePrecisions(const Gpu& gpu) {
  constexpr int kVolta = 7;
  constexpr int kAmpere = 8;
  if (gpu.capability >= kAmpere) return {"fp32", "tf32", "bf16", "fp16"};
  if (gpu.capability >= kVolta) return {"fp32", "fp16"};
  return {"fp32"};
}

}  // namespace autotune
