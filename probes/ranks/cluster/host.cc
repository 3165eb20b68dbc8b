#include "probes/ranks/cluster/host.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "base/input_error.h"
#include "probes/ranks/local/worker_info.h"
#include "probes/system/knob_environment.h"
#include "probes/system/sandbox/sandbox.h"

namespace autotune {

Host DescribeThisHost(const HostQuestions& questions) {
  Host host{.hardware = DetectHardware(),
            .allocators = InstalledAllocators(),
            .shared_memory_bytes = FreeSharedMemory()};
  host.gpu_health = ReadGpuHealth(host.hardware.gpus);
  for (const std::string& path : questions.paths) {
    if (std::error_code absent; std::filesystem::exists(path, absent)) continue;
    host.problem =
        path +
        " is not there. Put it on a shared file system, or copy it to the same path on each host";
    return host;
  }
  if (!questions.sandbox_in.empty()) {
    const Sandbox sandbox({.directory = questions.sandbox_in}, {});
    host.sandbox_problem = sandbox.problem();
    host.sandbox = sandbox.Describe();
  }
  if (!questions.worker) return host;
  try {
    const WorkerInfo& worker = DescribeWorker();
    host.torch = worker.torch;
    host.cuda_problem = CudaProblem(worker);
  } catch (const InputError& error) {
    host.worker_problem = error.what();
  }
  return host;
}

Hardware Weakest(const std::vector<Host>& hosts) {
  Hardware least = hosts.front().hardware;
  for (const Host& host : hosts) {
    const Hardware& own = host.hardware;
    if (own.cpus < least.cpus) least.cpus_limited_by = own.cpus_limited_by;
    least.cpus = std::min(least.cpus, own.cpus);
    least.cores = std::min(least.cores, own.cores);
    least.memory_bytes = std::min(least.memory_bytes, own.memory_bytes);
    least.free_bytes = std::min(least.free_bytes, own.free_bytes);
    std::erase_if(least.cpu_precisions, [&](const std::string& precision) {
      return std::ranges::count(own.cpu_precisions, precision) == 0;
    });
    least.gpus.resize(std::min(least.gpus.size(), own.gpus.size()));
    for (size_t i = 0; i < least.gpus.size(); ++i) {
      Gpu& gpu = least.gpus[i];
      gpu.memory_bytes = std::min(gpu.memory_bytes, own.gpus[i].memory_bytes);
      gpu.free_bytes = std::min(gpu.free_bytes, own.gpus[i].free_bytes);
      gpu.capability = std::min(gpu.capability, own.gpus[i].capability);
      gpu.uuid.clear();
    }
  }
  return least;
}

std::vector<std::string> Differences(const std::vector<Host>& hosts) {
  std::vector<std::string> found;
  const auto compare = [&](const char* what, const auto& describe) {
    std::map<std::string, std::vector<std::string>> names;
    for (const Host& host : hosts) names[describe(host)].push_back(host.name);
    if (names.size() == 1) return;
    std::vector<std::string> groups;
    groups.reserve(names.size());
    for (const auto& [value, having] : names) {
      groups.push_back(
          fmt::format("{} on {}", value.empty() ? "none" : value, fmt::join(having, " and ")));
    }
    found.push_back(fmt::format("{}: {}", what, fmt::join(groups, ", ")));
  };
  compare("CPUs", [](const Host& host) { return std::to_string(host.hardware.cpus); });
  compare("CPU model", [](const Host& host) { return host.hardware.cpu_model; });
  compare("GPUs", [](const Host& host) {
    const std::vector<Gpu>& gpus = host.hardware.gpus;
    return gpus.empty() ? "" : fmt::format("{} x {}", gpus.size(), gpus.front().name);
  });
  compare("driver", [](const Host& host) { return host.hardware.driver; });
  compare("PyTorch", [](const Host& host) { return host.torch; });
  return found;
}

}  // namespace autotune
