#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "base/humanize.h"
#include "base/input_error.h"
#include "base/stopwatch.h"
#include "probes/ranks/cluster/host.h"
#include "probes/ranks/local/worker_info.h"
#include "probes/ranks/running_workload.h"
#include "probes/steps/early_end.h"
#include "probes/steps/protocol.h"
#include "probes/system/hardware/gpus.h"
#include "probes/system/process/interrupt.h"
#include "probes/workloads/common/host_problems.h"
#include "probes/workloads/common/workload_record.h"
#include "probes/workloads/model/worker_binding.h"
#include "search/analysis/run_length.h"
#include "search/domain/config.h"
#include "search/domain/knob_names.h"
#include "search/domain/knobs.h"
#include "search/domain/parallelism.h"
#include "search/domain/trial.h"
#include "tuner/preflight/checks.h"
#include "tuner/preflight/preflight.h"
#include "tuner/tuning/side_trials.h"

namespace autotune {
namespace {

constexpr double kDefaultSoakSeconds = 20;

void TimeAllReduce(Preflight& preflight, const Say& say) {
  constexpr double kDeadlineSeconds = 30;
  constexpr const char* kNoWorker = "it takes autotune's worker, which does not answer";
  const Config real = preflight.RealConfig();
  const int64_t replicas = Count(real, knob::kReplicas);
  preflight.no_all_reduce = "there is one replica";
  if (replicas == 1) return;
  WorkerJob workload{
      .gpus = preflight.job->site.gpus, .cluster = preflight.cluster, .only_all_reduces = true};

  try {
    const WorkerInfo& worker = DescribeWorker();
    workload.worker = worker;
    preflight.no_all_reduce = workload.gpus.empty() ? "" : CudaProblemOf(preflight.cluster, worker);
    if (preflight.cluster && !ProblemOf(*preflight.cluster, &Host::worker_problem).empty())
      preflight.no_all_reduce = kNoWorker;
  } catch (const InputError&) {
    preflight.no_all_reduce = kNoWorker;
  }
  if (!workload.gpus.empty() && std::ssize(workload.gpus) < PerNode(replicas, real))
    preflight.no_all_reduce = "the ranks share GPUs";
  if (replicas % Count(real, knob::kNodes) != 0)
    preflight.no_all_reduce = "the nodes have unequal shares of the ranks";
  if (!preflight.no_all_reduce.empty()) return;

  Supervision supervision = preflight.job->supervision();
  supervision.limits.probe_seconds =
      preflight.options.job.common.host.probe_seconds.value_or(kDeadlineSeconds);
  std::string backend = Text(real, knob::kBackend);
  if (backend.empty()) backend = workload.gpus.empty() ? "gloo" : "nccl";
  say(fmt::format("all-reduce over {}", Plural(replicas, "rank")));
  preflight.all_reduce = StartWorker(workload, supervision)
                             ->Run({{{knob::kReplicas, replicas},
                                     {knob::kNodes, Count(real, knob::kNodes)},
                                     {knob::kBackend, backend}},
                                    Purpose::kConfirm});
}

// Nothing where --probe-args may shorten the run, or steps are not counted one by one.
std::optional<LeastWork> StatedWork(const Preflight& preflight) {
  const ProbeSettings& probing = preflight.job->description.record.command.probing;
  if (!probing.arguments.empty() || !probing.metric.empty()) return std::nullopt;
  const RunLength& run = preflight.options.length;
  if (run.steps) {
    return LeastWork{.steps = static_cast<double>(*run.steps),
                     .source = fmt::format("--steps says {}", *run.steps)};
  }
  if (!run.samples) return std::nullopt;
  // A loader with drop_last leaves out up to half of each epoch.
  return LeastWork{
      .samples = static_cast<double>(*run.samples) * static_cast<double>(run.epochs) / 2,
      .source = fmt::format("--samples says {} an epoch", *run.samples)};
}

// Which GPUs a command takes shows only once it has run. The state of the others does not matter.
void KeepToGpusUsed(Preflight& preflight, const Measurement& run) {
  NoteGpusUsed({&run, 1}, *preflight.job);
  if (preflight.cluster) return;
  std::vector<GpuHealth> health;
  for (const Gpu& gpu : preflight.job->site.gpus) {
    const auto before = std::ranges::find(preflight.gpus, gpu.id, &Gpu::id);
    health.push_back(before != preflight.gpus.end()
                         ? preflight.health[before - preflight.gpus.begin()]
                         : GpuHealth());
  }
  preflight.health = health;
  preflight.gpus = preflight.job->site.gpus;
  preflight.gpus_needed = preflight.gpus.size();
}

std::optional<Soak> RunSoak(Preflight& preflight, double seconds) {
  constexpr double kBetweenHealthReadings = 1;
  const Stopwatch clock;
  Soak soak;
  double next_reading = 0;
  Supervision supervision = preflight.job->supervision();
  supervision.least_work = StatedWork(preflight);
  bool has_rehearsed = false;
  supervision.on_step = [&](const protocol::Step& step, double host_bytes, double inherited_bytes) {
    if (step.index == 0) {  // It may have been started anew, with less of a rehearsal.
      soak = {};
      has_rehearsed = false;
    }
    soak.device_bytes = static_cast<double>(step.device_memory_bytes.value_or(0));
    has_rehearsed |= step.rehearsed;
    if ((step.compile_seconds && !soak.steps.empty()) || has_rehearsed) return;
    soak.steps.push_back({clock.Seconds(), step.step_seconds, static_cast<double>(step.samples),
                          host_bytes, static_cast<double>(step.device_memory_bytes.value_or(0)),
                          step.loss_finite.has_value(), inherited_bytes});
    if (preflight.health.empty() || preflight.cluster || clock.Seconds() < next_reading) return;
    next_reading = clock.Seconds() + kBetweenHealthReadings;
    const std::vector<GpuHealth> now = ReadGpuHealth(preflight.gpus);
    for (size_t i = 0; i < now.size(); ++i) {
      preflight.health[i].throttled_by.insert(now[i].throttled_by.begin(),
                                              now[i].throttled_by.end());
      preflight.health[i].uncorrected_errors = now[i].uncorrected_errors;
    }
  };
  const auto result =
      preflight.job->workload->Start(supervision)
          ->Run({.config = preflight.config, .purpose = Purpose::kSoak, .soak_seconds = seconds});
  if (!result) return std::nullopt;
  soak.result = *result;
  return soak;
}

void TimeCosts(Preflight& preflight, const Measurement& soak, const Say& say) {
  for (const auto& [kind, label, trial] : TrialsOfCosts(soak)) {
    say("once more " + label + ", to learn what that costs");
    if (const auto result =
            preflight.job->workload->Start(preflight.job->supervision())->Run(trial))
      preflight.comparisons.push_back({kind, label, *result});
  }
}

}  // namespace

bool Exercise(Preflight& preflight, const Say& say) {
  const double seconds = preflight.options.soak_seconds.value_or(kDefaultSoakSeconds);
  if (!preflight.lack.empty() || CheckConfig(preflight).grade == Grade::kFail) {
    preflight.no_all_reduce = preflight.no_soak =
        preflight.lack.empty() ? "the config check failed" : kLacking;
    return true;
  }
  TimeAllReduce(preflight, say);
  if (preflight.all_reduce && !preflight.all_reduce->ok()) {
    preflight.no_soak = "the ranks cannot talk to each other";
    return true;
  }
  say(fmt::format("training for {} with {}", FormatSeconds(seconds),
                  preflight.config.empty() ? "the command as it is" : ToString(preflight.config)));
  preflight.soak = RunSoak(preflight, seconds);
  if (preflight.soak) KeepToGpusUsed(preflight, preflight.soak->result);
  // A command may start ranks that its config knows nothing of.
  if (preflight.good_soak() != nullptr && Count(preflight.config, knob::kReplicas) == 1)
    TimeAllReduce(preflight, say);
  if (preflight.good_soak() != nullptr && IsSlow(preflight, preflight.soak->result)) {
    say("that was below the tuned speed; once more in a fresh process");
    if (const auto again = RunSoak(preflight, std::min(seconds, kDefaultSoakSeconds))) {
      preflight.second_run = again->result;
    }
  }
  if (const Soak* soak = preflight.good_soak()) TimeCosts(preflight, soak->result, say);
  return !Interrupted();
}

}  // namespace autotune
