#include "probes/workloads/model/worker_binding.h"

#include "base/environment.h"
#include "probes/ranks/bound_trial.h"
#include "probes/ranks/live_workload.h"
#include "probes/ranks/local/ranks.h"
#include "probes/ranks/started_ranks.h"
#include "probes/steps/pacer.h"
#include "probes/system/knob_environment.h"

namespace autotune {
namespace {

bool IsPaced(const WorkerJob& job, const Trial& trial) {
  return job.worker.version > protocol::kOldestVersion && !job.only_all_reduces &&
         MayShareProcesses(trial);
}

LaunchSpec WorkerLaunchSpec(const WorkerJob& job, const Trial& trial, const Placement& place) {
  const Config& config = trial.config;
  const int64_t replicas = PerNode(Count(config, knob::kReplicas), config);
  const bool on_gpus = !job.gpus.empty();
  const bool spans = Count(config, knob::kNodes) > 1;
  RankSetup setup{job.settings};
  setup.seed = job.seed;
  setup.device = on_gpus ? "cuda" : "cpu";
  if (trial.purpose == Purpose::kSoak) setup.task = "soak";
  if (job.only_all_reduces) setup.task = "all_reduce";
  if (IsPaced(job, trial)) setup.until_step = Pacer::kFirstSteps;
  if (spans) {
    setup.address = place.address;
    setup.master_address = place.master_address;
    setup.master_port = static_cast<int>(place.master_port);
  } else if (replicas > 1 || job.only_all_reduces) {
    setup.rendezvous = place.scratch / "rendezvous";
  }

  EnvironmentChanges environment = ThreadEnvironment(Count(config, knob::kThreads));
  environment.merge(AllocatorEnvironment(Text(config, knob::kAllocator)));
  environment.merge(GpuEnvironment(place.gpus, on_gpus ? replicas : 0));
  // A site sets this to its fast network, which is seldom the one that autotune's agents use.
  const bool keeps_interface = !Environment("NCCL_SOCKET_IFNAME").empty() &&
                               (!job.cluster || job.cluster->launcher().interface.empty());
  if (Text(config, knob::kBackend) == "nccl" && !keeps_interface) {
    // Without the `=`, NCCL takes the name for the start of several.
    environment["NCCL_SOCKET_IFNAME"] = spans ? "=" + place.interface : "lo";
  }

  environment.insert(job.worker.program.environment.begin(), job.worker.program.environment.end());

  LaunchSpec spec;
  for (int64_t local = 0; local < replicas; ++local) {
    setup.rank = static_cast<int>(place.node * replicas + local);
    auto request = WriteFields<nlohmann::json>(setup);
    request.update(KnobsAsJson(config));
    spec.commands.push_back(
        {{job.worker.program.arguments.front(), protocol::AsLine(request)}, environment});
  }
  return spec;
}

BoundTrial BindToWorker(const WorkerJob& job, const Trial& trial) {
  Trial unpaced = trial;  // The user can run this one by hand.
  unpaced.purpose = trial.purpose == Purpose::kSoak ? Purpose::kSoak : Purpose::kConfirm;
  return {.make_spec = [=](const Placement& place) { return WorkerLaunchSpec(job, trial, place); },
          .ranks = static_cast<size_t>(Count(trial.config, knob::kReplicas)),
          .gpus = job.gpus,
          .cluster = job.cluster,
          .shown = WorkerLaunchSpec(job, unpaced, {"/tmp", job.gpus}).commands.front(),
          .is_paced = IsPaced(job, trial)};
}

}  // namespace

std::unique_ptr<RunningWorkload> StartWorker(const WorkerJob& job, const Supervision& supervision) {
  return std::make_unique<LiveWorkload>(
      [job](const Trial& trial) { return BindToWorker(job, trial); }, supervision);
}

}  // namespace autotune
