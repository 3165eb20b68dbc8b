#include "probes/workloads/model/native_probe.h"

#include <string>

#include "probes/ranks/local/worker_info.h"
#include "probes/system/knob_environment.h"

namespace autotune {
namespace {

LaunchSpec WorkerLaunchSpec(const NativeWorkload& workload, const Trial& trial,
                            const Placement& place) {
  const Config& config = trial.config;
  const int64_t replicas = PerNode(Count(config, knob::kReplicas), config);
  const bool on_gpus = !workload.gpus.empty();
  const bool spans = Count(config, knob::kNodes) > 1;
  Config request = {{std::string("device"), on_gpus ? "cuda" : "cpu"},
                    {std::string("seed"), static_cast<int64_t>(workload.seed)}};
  if (spans) {
    request.insert({{std::string("address"), place.address},
                    {std::string("master_address"), place.master_address},
                    {std::string("master_port"), place.master_port}});
  } else {
    request[std::string("rendezvous")] = (place.scratch / "rendezvous").string();
  }
  request.insert(workload.settings.begin(), workload.settings.end());
  request.insert(config.begin(), config.end());
  if (trial.purpose == Purpose::kSoak) request[std::string("task")] = "soak";

  EnvironmentChanges environment = ThreadEnvironment(Count(config, knob::kThreads));
  environment.merge(AllocatorEnvironment(Text(config, knob::kAllocator)));
  environment.merge(GpuEnvironment(place.gpus, on_gpus ? replicas : 0));
  // Without the `=`, NCCL takes the name for the start of several.
  if (Text(config, knob::kBackend) == "nccl")
    environment["NCCL_SOCKET_IFNAME"] = spans ? "=" + place.interface : "lo";

  environment.insert(workload.worker.environment.begin(), workload.worker.environment.end());

  LaunchSpec spec;
  for (int64_t local = 0; local < replicas; ++local) {
    request[std::string("rank")] = place.node * replicas + local;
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
       .ranks = static_cast<size_t>(Count(trial.config, knob::kReplicas)),
       .gpus = workload_.gpus,
       .cluster = workload_.cluster},
      options_);
}

}  // namespace autotune
