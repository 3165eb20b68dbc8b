#include "tuner/job/machine.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/humanize.h"
#include "base/names.h"
#include "probes/system/knob_environment.h"
#include "search/domain/knobs.h"
#include "tuner/formats/documents.h"
#include "tuner/job/cluster_options.h"

namespace autotune {
namespace {

// A probe grows between two looks at it, so the limit stays clear of where the kernel kills.
constexpr double kUsableShare = 0.95;

void ChooseCpus(const Options& options, Hardware& hardware, Job& job) {
  const int64_t wanted = options.Count("cpus").value_or(hardware.cpus);
  if (wanted > hardware.cpus) {
    job.warnings.push_back(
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
std::optional<int64_t> ChooseGpus(const Options& options, const std::string& cuda_problem,
                                  Hardware& hardware, Job& job) {
  const auto device = options.OneOf("device", {"cpu", "cuda", "gpu"});
  const auto wanted = options.Count("gpus", 0, 4096);
  const bool insists = device && device != "cpu";
  const auto visible = static_cast<int64_t>(hardware.gpus.size());
  if (insists && wanted == 0) throw InputError("--device cuda needs --gpus 1 or more");
  if (device == "cpu" || wanted == 0) {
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
    job.warnings.push_back(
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

double WithinFree(std::optional<double> asked, double free_bytes, Job& job) {
  if (asked > free_bytes) {
    job.warnings.push_back(
        {"less_memory", fmt::format("The memory limit of {} is more than the {} that can be used "
                                    "now, so that is the limit.",
                                    FormatBytes(asked.value_or(0)), FormatBytes(free_bytes))});
  }
  return std::min(asked.value_or(free_bytes), free_bytes);
}

void ChooseMemory(const Options& options, const Hardware& hardware, Job& job) {
  std::optional<double> host = options.Bytes("host_memory_limit");
  const std::optional<double> device = options.Bytes("memory_limit");
  if (!hardware.gpus.empty()) {
    const double free = std::ranges::min(hardware.gpus, {}, &Gpu::free_bytes).free_bytes;
    job.limits.device_memory_bytes = WithinFree(device, free, job);
  } else if (device) {
    host = std::min(*device, host.value_or(*device));
  }
  job.limits.host_memory_bytes = WithinFree(host, kUsableShare * hardware.free_bytes, job);
}

void AddCluster(const Cluster& cluster, Job& job) {
  job.machine->nodes = std::ssize(cluster.hosts());
  job.machine->is_cluster = true;
  for (const Host& host : cluster.hosts()) {
    for (const std::string& allocator : InstalledAllocators()) {
      if (std::ranges::count(host.allocators, allocator) == 0)
        job.machine->missing_values[knob::kAllocator].insert(allocator);
    }
  }
  job.hardware["cluster"] = ToJson(cluster);
  job.hardware_name = fmt::format("{}n-{}", cluster.hosts().size(), job.hardware_name);
  for (const Cluster::Loss& loss : cluster.losses()) job.warnings.push_back(LossFinding(loss));
  if (const std::vector<std::string> differences = Differences(cluster.hosts());
      !differences.empty()) {
    job.warnings.push_back(
        {"hosts_differ", fmt::format("The hosts differ. {}. Each is given what the weakest can "
                                     "take, and all wait for the slowest.",
                                     fmt::join(differences, ". "))});
  }
}

}  // namespace

Hardware HardwareOf(const std::shared_ptr<Cluster>& cluster) {
  return cluster ? Weakest(cluster->hosts()) : DetectHardware();
}

std::string CudaProblemOf(const std::shared_ptr<Cluster>& cluster, const WorkerInfo& worker) {
  return cluster ? ProblemOf(*cluster, &Host::cuda_problem) : CudaProblem(worker);
}

Hardware ChooseMachine(const Options& options, Hardware hardware, const std::string& cuda_problem,
                       Job& job) {
  ChooseCpus(options, hardware, job);
  const std::optional<int64_t> max_replicas = ChooseGpus(options, cuda_problem, hardware, job);
  ChooseMemory(options, hardware, job);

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
  job.machine = machine;
  job.hardware = ToJson(hardware);
  job.hardware_name =
      hardware.gpus.empty()
          ? Slug(fmt::format("{}cpu {}", hardware.cpus, hardware.cpu_model))
          : Slug(fmt::format("{}x {}", hardware.gpus.size(), hardware.gpus.front().name));
  if (job.cluster) AddCluster(*job.cluster, job);
  return hardware;
}

Json ToJson(const Hardware& hardware) {
  Json json = {{"device", hardware.gpus.empty() ? "cpu" : "cuda"},
               {"host", hardware.host},
               {"cpu_model", hardware.cpu_model},
               {"cpus", hardware.cpus},
               {"cores", hardware.cores}};
  if (!hardware.cpus_limited_by.empty()) json["cpus_limited_by"] = hardware.cpus_limited_by;
  json["memory_bytes"] = Number(hardware.memory_bytes);
  json["free_memory_bytes"] = Number(hardware.free_bytes);
  json["gpus"] = Json::array();
  for (const Gpu& gpu : hardware.gpus) {
    json["gpus"].push_back({{"id", gpu.id},
                            {"name", gpu.name},
                            {"memory_bytes", Number(gpu.memory_bytes)},
                            {"free_memory_bytes", Number(gpu.free_bytes)}});
  }
  json["versions"] = {
      {"autotune", AUTOTUNE_VERSION}, {"kernel", hardware.kernel}, {"libc", hardware.libc}};
  if (!hardware.driver.empty()) json["versions"]["driver"] = hardware.driver;
  return json;
}

Json StableIdentity(const Json& hardware) {
  Json identity;
  for (const char* key : {"device", "cpu_model", "cpus", "cores", "versions"}) {
    identity[key] = hardware.at(key);
  }
  identity["versions"].erase("autotune");
  for (const Json& gpu : hardware.at("gpus")) {
    identity["gpus"].push_back(
        {{"name", gpu.at("name")}, {"memory_bytes", gpu.at("memory_bytes")}});
  }
  if (!hardware.contains("cluster")) return identity;
  identity["cluster"] = {{"interface", hardware["cluster"].value("interface", "")}};
  for (const Json& host : hardware["cluster"].at("hosts"))
    identity["cluster"]["hosts"].push_back(StableIdentity(host));
  return identity;
}

}  // namespace autotune
