#include "probes/native_probe.h"

#include <nlohmann/json.hpp>

#include "probes/knob_environment.h"

namespace autotune {

std::optional<Measurement> NativeProbe::Run(const Trial& trial) {
  const Config& config = trial.config;
  const int64_t replicas = Count(config, "replicas");
  const ScratchFolder scratch;
  nlohmann::json request = {{"device", workload_.gpus.empty() ? "cpu" : "cuda"},
                            {"seed", workload_.seed},
                            {"rendezvous", (scratch.path() / "rendezvous").string()}};
  for (const Config& part : {workload_.settings, config}) {
    for (const auto& [name, value] : part) {
      nlohmann::json& field = request[name];
      std::visit([&](const auto& held) { field = held; }, value);
    }
  }

  EnvironmentChanges environment = ThreadEnvironment(Count(config, "threads"));
  environment.merge(AllocatorEnvironment(Text(config, "allocator")));
  environment.merge(GpuEnvironment(workload_.gpus, replicas));
  if (Text(config, "backend") == "nccl") environment["NCCL_SOCKET_IFNAME"] = "lo";

  std::vector<Command> commands;
  for (int64_t rank = 0; rank < replicas; ++rank) {
    request["rank"] = rank;
    commands.push_back({{workload_.worker, request.dump()}, environment});
  }
  return Supervise(trial, {commands}, scratch, options_);
}

}  // namespace autotune
