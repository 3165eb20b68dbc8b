#include "probes/native_probe.h"

#include "probes/knob_environment.h"
#include "probes/worker_info.h"

namespace autotune {

std::optional<Measurement> NativeProbe::Run(const Trial& trial) {
  const Config& config = trial.config;
  const int64_t replicas = Count(config, "replicas");
  const ScratchFolder scratch;
  Config request = {{"device", workload_.gpus.empty() ? "cpu" : "cuda"},
                    {"seed", static_cast<int64_t>(workload_.seed)},
                    {"rendezvous", (scratch.path() / "rendezvous").string()}};
  request.insert(workload_.settings.begin(), workload_.settings.end());
  request.insert(config.begin(), config.end());
  if (trial.purpose == Purpose::kSoak) request["task"] = "soak";

  EnvironmentChanges environment = ThreadEnvironment(Count(config, "threads"));
  environment.merge(AllocatorEnvironment(Text(config, "allocator")));
  environment.merge(GpuEnvironment(workload_.gpus, replicas));
  if (Text(config, "backend") == "nccl") environment["NCCL_SOCKET_IFNAME"] = "lo";

  std::vector<Command> commands;
  for (int64_t rank = 0; rank < replicas; ++rank) {
    request["rank"] = rank;
    commands.push_back({{workload_.worker, WorkerRequest(request)}, environment});
  }
  return Supervise(trial, {commands}, scratch, options_);
}

}  // namespace autotune
