#include "probes/workloads/common/site.h"

#include <algorithm>
#include <cstdint>
#include <optional>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/humanize.h"
#include "base/input_error.h"
#include "base/names.h"
#include "probes/ranks/cluster/host.h"
#include "probes/system/knob_environment.h"
#include "probes/workloads/common/host_problems.h"
#include "search/domain/knob_names.h"
#include "search/domain/knobs.h"

namespace autotune {
namespace {

// A probe grows between two looks at it, so the limit stays clear of where the kernel kills.
constexpr double kUsableShare = 0.95;

void ChooseCpus(const HostOptions& options, Hardware& hardware, Site& site) {
  const int64_t wanted = options.cpus.value_or(hardware.cpus);
  if (wanted > hardware.cpus) {
    site.warnings.push_back(
        {"fewer_cpus", fmt::format("--cpus {} asks for more than the {} granted to this process, "
                                   "so that is the limit.",
                                   wanted, hardware.cpus)});
  } else if (wanted < hardware.cpus) {
    hardware.cpus = wanted;
    hardware.cpus_limited_by = "--cpus";
    hardware.cores = std::min(hardware.cores, wanted);
  }
}

// Returns the cap on CPU replicas where --gpus falls back to them.
std::optional<int64_t> ChooseGpus(const HostOptions& options, const std::string& cuda_problem,
                                  Hardware& hardware, Site& site) {
  const std::optional<int64_t>& wanted = options.gpus;
  const bool insists = options.device == Device::kGpu;
  const auto visible = static_cast<int64_t>(hardware.gpus.size());
  if (insists && wanted == 0) throw InputError("--device cuda needs --gpus 1 or more");
  if (options.device == Device::kCpu || wanted == 0) {
    hardware.gpus.clear();
    return wanted > 0 ? wanted : std::nullopt;
  }
  if (visible > 0 && cuda_problem.empty()) {
    if (wanted > visible) {
      throw InputError(fmt::format("--gpus {} was asked for, but only {} can be used here",
                                   wanted.value_or(0), Plural(visible, "GPU")));
    }
    hardware.gpus.resize(wanted.value_or(visible));
    return std::nullopt;
  }
  const std::string cause = visible > 0 ? cuda_problem : "no GPU is visible";
  if (insists) throw InputError("--device cuda was asked for, but " + cause);
  if (wanted || visible > 0) {
    site.warnings.push_back(
        {"no_gpu",
         fmt::format("{}{}, so up to {} on the CPU stand in. The results hold for device: "
                     "cpu and say nothing about GPUs; --device cuda refuses to fall back.",
                     visible > 0 ? "The GPUs cannot be used: " : "There is no GPU",
                     visible > 0 ? cause : " visible",
                     Plural(wanted.value_or(hardware.cpus), "replica"))});
  }
  hardware.gpus.clear();
  return wanted;
}

double WithinFree(std::optional<double> asked, double free_bytes, Site& site) {
  if (asked > free_bytes) {
    site.warnings.push_back(
        {"less_memory", fmt::format("The memory limit of {} is more than the {} that can be used "
                                    "now, so that is the limit.",
                                    FormatBytes(asked.value_or(0)), FormatBytes(free_bytes))});
  }
  return std::min(asked.value_or(free_bytes), free_bytes);
}

void ChooseMemory(const HostOptions& options, const Hardware& hardware, Site& site) {
  std::optional<double> host = options.host_memory_bytes;
  const std::optional<double>& device = options.memory_bytes;
  if (!hardware.gpus.empty()) {
    const double free = std::ranges::min(hardware.gpus, {}, &Gpu::free_bytes).free_bytes;
    site.limits.device_memory_bytes = WithinFree(device, free, site);
  } else if (device) {
    host = std::min(*device, host.value_or(*device));
  }
  site.limits.host_memory_bytes = WithinFree(host, kUsableShare * hardware.free_bytes, site);
}

void AddCluster(const Cluster& cluster, Site& site) {
  site.machine.nodes = std::ssize(cluster.hosts());
  site.machine.is_cluster = true;
  for (const Host& host : cluster.hosts()) {
    for (const std::string& allocator : InstalledAllocators()) {
      if (std::ranges::count(host.allocators, allocator) == 0)
        site.machine.missing_values[knob::kAllocator].insert(allocator);
    }
  }
  site.record.cluster = RecordOf(cluster);
  site.name = fmt::format("{}n-{}", cluster.hosts().size(), site.name);
  for (const Cluster::Loss& loss : cluster.losses()) site.warnings.push_back(LossFinding(loss));
  if (const std::vector<std::string> differences = Differences(cluster.hosts());
      !differences.empty()) {
    site.warnings.push_back(
        {"hosts_differ", fmt::format("The hosts differ. {}. Each is given what the weakest can "
                                     "take, and all wait for the slowest.",
                                     fmt::join(differences, ". "))});
  }
}

Machine MachineOf(const Hardware& hardware, std::optional<int64_t> max_replicas) {
  Machine machine{.cpus = hardware.cpus,
                  .cores = hardware.cores,
                  .gpus = static_cast<int64_t>(hardware.gpus.size()),
                  .max_replicas = max_replicas};
  const std::vector<std::string> installed = InstalledAllocators();
  for (const std::string& allocator : FindKnob(knob::kAllocator)->choices) {
    if (std::ranges::count(installed, allocator) == 0) {
      machine.missing_values[knob::kAllocator].insert(allocator);
    }
  }
  for (const Gpu& gpu : hardware.gpus) {
    if (std::ranges::count(NativePrecisions(gpu), "tf32") == 0) {
      machine.missing_values[knob::kPrecision].insert("tf32");
    }
  }
  machine.native_values = {
      {knob::kAllocator, installed},
      {knob::kPrecision, hardware.gpus.empty() ? hardware.cpu_precisions
                                               : NativePrecisions(std::ranges::min(
                                                     hardware.gpus, {}, &Gpu::capability))}};
  return machine;
}

}  // namespace

Hardware HardwareOf(const std::shared_ptr<Cluster>& cluster) {
  return cluster ? Weakest(cluster->hosts()) : DetectHardware();
}

Site ChooseSite(const HostOptions& options, const std::shared_ptr<Cluster>& cluster,
                Hardware hardware, const std::string& cuda_problem) {
  Site site{.cluster = cluster};
  ChooseCpus(options, hardware, site);
  const std::optional<int64_t> max_replicas = ChooseGpus(options, cuda_problem, hardware, site);
  ChooseMemory(options, hardware, site);
  site.limits.probe_seconds = options.probe_seconds.value_or(site.limits.probe_seconds);
  site.limits.per_step = !options.probe_seconds;
  site.limits.startup_seconds = options.startup_seconds.value_or(site.limits.startup_seconds);

  site.gpus = hardware.gpus;
  site.machine = MachineOf(hardware, max_replicas);
  site.record = RecordOf(hardware);
  site.name = hardware.gpus.empty()
                  ? Slug(fmt::format("{}cpu {}", hardware.cpus, hardware.cpu_model))
                  : Slug(fmt::format("{}x {}", hardware.gpus.size(), hardware.gpus.front().name));
  if (cluster) AddCluster(*cluster, site);
  return site;
}

}  // namespace autotune
