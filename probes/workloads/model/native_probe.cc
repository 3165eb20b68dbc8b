#include "probes/workloads/model/native_probe.h"

#include "probes/ranks/local/worker_info.h"
#include "probes/system/knob_environment.h"

namespace autotune {
namespace {

LaunchSpec WorkerLaunchSpec(const NativeWorkload& workload, const Trial& trial,
                            const Placement& place) {
  const Config& config = trial.config;
  const int64_t replicas = PerNode(Count(config, "replicas"), config);
  const bool on_gpus = !workload.gpus.empty();
  const bool spans = Count(config, "nodes") > 1;
  Config request = {{"device", on_gpus ? "cuda" : "cpu"},
                    {"seed", static_cast<int64_t>(workload.seed)}};
  if (spans) {
    request.insert({{"address", place.address},
                    {"master_address", place.master_address},
                    {"master_port", place.master_port}});
  } else {
    request["rendezvous"] = (place.scratch / "rendezvous").string();
  }
  request.insert(workload.settings.begin(), workload.settings.end());
  request.insert(config.begin(), config.end());
  if (trial.purpose == Purpose::kSoak) request["task"] = "soak";

  EnvironmentChanges environment = ThreadEnvironment(Count(config, "threads"));
  environment.merge(AllocatorEnvironment(Text(config, "allocator")));
  environment.merge(GpuEnvironment(place.gpus, on_gpus ? replicas : 0));
  // Without the `=`, NCCL takes the name for the start of several.
  if (Text(config, "backend") == "nccl")
    environment["NCCL_SOCKET_IFNAME"] = spans ? "=" + place.interface : "lo";

  environment.insert(workload.worker.environment.begin(), workload.worker.environment.end());

  LaunchSpec spec;
  for (int64_t local = 0; local < replicas; ++local) {
    request["rank"] = place.node * replicas + local;
    spec.commands.push_back(
        {{workload.worker.arguments.front(), WorkerRequest(request)}, environment});
  }
  return spec;
}

}  // namespace

std::optional<Measurement> NativeProbe::Run(const Trial& trial) {
  return Supervise(
      trial,
      {.spec = [&](const Placement& place) { return WorkerLaunchSpec(workload_, trial, place); },
       .ranks = static_cast<size_t>(Count(trial.config, "replicas")),
       .gpus = workload_.gpus,
       .cluster = workload_.cluster},
      options_);
}

}  // namespace autotune
