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
#include "probes/system/hardware/gpu_choice.h"
#include "probes/system/knob_environment.h"
#include "probes/workloads/common/host_problems.h"
#include "search/domain/knob_names.h"
#include "search/domain/knobs.h"
#include "search/domain/parallelism.h"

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

void KeepIdleGpus(std::optional<int64_t> wanted, const GpuUse& use, std::vector<Gpu>& gpus,
                  Site& site) {
  const std::vector<Gpu> all = gpus;
  // Each host of a cluster has its own, and its scheduler keeps them free.
  if (!site.cluster) {
    const int64_t idle =
        std::ranges::count_if(all, [&](const Gpu& gpu) { return !IsTaken(gpu, all); });
    if (!wanted && use.least) wanted = std::clamp(*use.least, idle, std::ssize(all));
    gpus = IdleFirst(all, wanted.value_or(all.size()));
  }
  gpus.resize(wanted.value_or(all.size()));
  std::vector<std::string> taken;
  for (const Gpu& gpu : all) {
    if (IsTaken(gpu, all) && std::ranges::count(gpus, gpu.id, &Gpu::id) == 0)
      taken.push_back(gpu.id);
  }
  if (taken.empty() || site.cluster) return;
  site.warnings.push_back({"gpu_taken", fmt::format("Other work holds GPU {}, which is left out.",
                                                    fmt::join(taken, " and "))});
}

// Returns the cap on CPU replicas where --gpus falls back to them.
std::optional<int64_t> ChooseGpus(const HostOptions& options, const GpuUse& use, Hardware& hardware,
                                  Site& site) {
  const std::optional<int64_t>& wanted = options.gpus;
  const bool insists = options.device == Device::kGpu;
  const auto visible = static_cast<int64_t>(hardware.gpus.size());
  if (insists && wanted == 0) throw InputError("--device cuda needs --gpus 1 or more");
  if (options.device == Device::kCpu || wanted == 0) {
    hardware.gpus.clear();
    return wanted > 0 ? wanted : std::nullopt;
  }
  if (visible > 0 && use.problem.empty()) {
    if (wanted > visible) {
      throw InputError(fmt::format("--gpus {} was asked for, but only {} can be used here",
                                   wanted.value_or(0), Plural(visible, "GPU")));
    }
    KeepIdleGpus(wanted, use, hardware.gpus, site);
    return std::nullopt;
  }
  const std::string cause = visible > 0 ? use.problem : "no GPU is visible";
  if (insists) throw InputError("--device cuda was asked for, but " + cause);
  if (wanted || visible > 0) {
    site.warnings.push_back(
        {"no_gpu",
         fmt::format("{}{}, so up to {} on the CPU stand in. The results hold for device: "
                     "cpu and say nothing about GPUs; --device cuda refuses to fall back. "
                     "`autotune plan --on GPU` estimates GPUs that are not here.",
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

void ChooseMemory(const HostOptions& options, const GpuUse& use, const Hardware& hardware,
                  Site& site) {
  std::optional<double> host = options.host_memory_bytes;
  const std::optional<double>& device = options.memory_bytes;
  if (!hardware.gpus.empty()) {
    // Until it is known which GPUs a workload takes, a full one may not be among them.
    const auto [fullest, emptiest] = std::ranges::minmax(hardware.gpus, {}, &Gpu::free_bytes);
    const Gpu& gpu = use.least ? fullest : emptiest;
    site.limits.device_memory_bytes =
        gpu.memory_bytes > 0 ? WithinFree(device, gpu.free_bytes, site) : device;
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
    if (gpu.capability > 0 && std::ranges::count(NativePrecisions(gpu), "tf32") == 0) {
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
                Hardware hardware, const GpuUse& use) {
  Site site{.cluster = cluster, .granted = hardware};
  ChooseCpus(options, hardware, site);
  const std::optional<int64_t> max_replicas = ChooseGpus(options, use, hardware, site);
  ChooseMemory(options, use, hardware, site);
  site.limits.probe_seconds = options.probe_seconds.value_or(site.limits.probe_seconds);
  site.limits.per_step = !options.probe_seconds;
  site.limits.startup_seconds = options.startup_seconds.value_or(site.limits.startup_seconds);

  site.gpus = site.shown = hardware.gpus;
  site.machine = MachineOf(hardware, max_replicas);
  site.record = RecordOf(hardware);
  site.name = hardware.gpus.empty()
                  ? Slug(fmt::format("{}cpu {}", hardware.cpus, hardware.cpu_model))
                  : Slug(fmt::format("{}x {}", hardware.gpus.size(), hardware.gpus.front().name));
  if (cluster) AddCluster(*cluster, site);
  return site;
}

Site NarrowedTo(const std::vector<GpuReport>& reports, const Site& site, HostOptions options) {
  // A cluster's launcher hands out the GPUs, and the reports are of one host only.
  if (reports.empty() || (site.cluster && !site.gpus.empty())) return site;
  Hardware hardware = site.granted;
  hardware.gpus.clear();
  for (const GpuReport& report : reports) hardware.gpus.push_back(GpuOf(report, site.shown));
  options.gpus.reset();
  options.device = Device::kGpu;
  Site narrowed = ChooseSite(options, site.cluster, hardware, {.least = std::ssize(reports)});
  narrowed.limits.startup_seconds = site.limits.startup_seconds;
  narrowed.record.versions = site.record.versions;
  narrowed.granted = site.granted;
  narrowed.shown = site.shown;
  return narrowed;
}

std::vector<GpuReport> GpusReportedIn(const Measurement& run, const Site& site) {
  const Observed& seen = run.observed;
  if (!seen.gpu_reports.empty()) return seen.gpu_reports;
  const bool has_figure = !site.shown.empty() && run.memory_bytes && seen.device != "cpu";
  if (!seen.knobs.contains(knob::kReplicas) || (seen.device != "cuda" && !has_figure)) return {};
  const Config config = With(run.config, seen.knobs);
  int64_t count = PerNode(DevicesUsed(config), config);
  if (!site.shown.empty()) count = std::min(count, std::ssize(site.shown));
  std::vector<GpuReport> reports;
  while (std::ssize(reports) < count) reports.push_back({.index = std::ssize(reports)});
  return reports;
}

int64_t GpusNamedIn(const KnobOptions& knobs) {
  Config most = knobs.tuned.value_or(knobs.baseline);
  const ChoicesByKnob named = knobs.Named();
  for (const KnobName knob : {knob::kReplicas, knob::kTensorParallel, knob::kPipelineParallel}) {
    if (!named.contains(knob)) continue;
    for (const Value& value : named.at(knob).values) {
      if (ToNumber(value) > Count(most, knob)) most[knob] = value;
    }
  }
  return PerNode(DevicesUsed(most), most);
}

}  // namespace autotune
