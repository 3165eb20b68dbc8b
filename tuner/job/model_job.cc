#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "base/fingerprint.h"
#include "base/input_error.h"
#include "base/json.h"
#include "probes/ranks/local/worker_info.h"
#include "probes/system/hardware/hardware.h"
#include "probes/system/installed_torch.h"
#include "probes/system/knob_environment.h"
#include "probes/workloads/model/native_probe.h"
#include "search/domain/config.h"
#include "search/domain/knobs.h"
#include "search/space/baseline.h"
#include "search/space/rules.h"
#include "search/space/space_builder.h"
#include "tuner/cli/options.h"
#include "tuner/job/choices.h"
#include "tuner/job/job.h"
#include "tuner/job/machine.h"
#include "tuner/job/model_options.h"

namespace autotune {
namespace {

std::vector<std::string> WorkerKnobs(const Options& options) {
  std::vector<std::string> knobs = BuiltInKnobNames();

  for (const std::string& knob : options.KnobNames()) {
    if (options.Has("data") || (knob != "workers" && knob != "prefetch")) continue;
    throw InputError(fmt::format("with synthetic data there is no knob {}; give --data", knob));
  }
  if (!options.Has("data"))
    std::erase_if(knobs, [](auto& knob) { return knob == "workers" || knob == "prefetch"; });
  return knobs;
}

// Adds what is searched for each knob that the user left open.
ChoicesByKnob WithDefaults(ChoicesByKnob choices, const ModelChoice& choice,
                           const Hardware& hardware, const Job& job, const Resources& resources) {
  constexpr int64_t kAboveCustomary = 32;
  const ModelInfo& model = choice.model;
  const bool on_gpus = !hardware.gpus.empty();
  const auto words = [](const char* knob) { return Among(FindKnob(knob)->choices); };
  int64_t largest = job.batch_limits.Most().value_or(kAboveCustomary * model.customary_batch);
  if (choice.images > 0) {
    largest = std::min(largest, choice.images);
    choices.try_emplace("workers", RangeOf(0, hardware.cpus - 1));
    choices.try_emplace("prefetch", Among(std::array<int64_t, 2>{2, 4}));
  }
  choices.try_emplace("batch_size", RangeOf(std::min(resources.least_batch, largest), largest));
  choices.try_emplace("accumulation", AccumulationChoices(job.batch_limits));
  if (job.cluster) choices.try_emplace("nodes", NodeChoices(resources));
  choices.try_emplace("replicas", ReplicaChoices(resources, choices));
  // Training on GPUs hardly uses the CPUs, so it gets no choice: one share, or one if they load.
  const int64_t most_replicas =
      std::clamp<int64_t>(resources.gpus, 1, *ReplicasPerNode(choices).rbegin());
  choices.try_emplace(
      "threads",
      on_gpus
          ? Choices{{choice.images > 0 ? 1 : std::max<int64_t>(1, hardware.cores / most_replicas)}}
          : ThreadChoices(hardware, choices));
  choices.try_emplace("strategy", words("strategy"));
  choices.try_emplace("precision", PrecisionChoices(hardware));
  if (model.convolutional) choices.try_emplace("layout", words("layout"));
  if (on_gpus) {
    // The way through the host is tried only when asked for; weights on the host need Gloo.
    const bool open = choices.try_emplace("parameter_device", Choices{{"gpu"}}).second;
    const bool on_host = !open && choices.at("parameter_device").Allows("cpu");
    choices.try_emplace("backend", on_host ? Choices{{"nccl", "gloo"}} : Choices{{"nccl"}});
    choices.try_emplace("bucket_mb", Among(std::array<int64_t, 3>{25, 8, 100}));
  } else {
    choices.try_emplace("allocator", Among(InstalledAllocators()));
  }
  return choices;
}

}  // namespace

void DescribeModelJob(const Options& options, Job& job) {
  const ChoicesByKnob given = options.Knobs(WorkerKnobs(options));
  const Config today = options.BaselineKnobs(WorkerKnobs(options));
  const WorkerInfo& worker = DescribeWorker();
  if (const std::string mismatch = TorchMismatch(worker.torch); !mismatch.empty())
    job.warnings.push_back({"other_torch", mismatch});
  const ModelChoice choice = ChooseModel(options, worker, job);
  const ModelInfo& model = choice.model;
  const Config& settings = choice.settings;
  const Hardware hardware =
      ChooseMachine(options, HardwareOf(job.cluster), CudaProblemOf(job.cluster, worker), job);

  job.name = model.name;
  const char* kind = settings.contains("model") ? "model" : "model_file";
  job.workload = {{kind, Text(settings, kind)}};
  job.workload.update(ToJson(settings));
  job.hardware["versions"]["torch"] =
      job.cluster ? job.cluster->hosts().front().torch : worker.torch;
  job.store_key = {{"workload", job.workload},
                   {"hardware", StableIdentity(job.hardware)},
                   {"environment", Fingerprint(Dump(InheritedTuning()))}};
  job.batch_norm = model.batch_norm_stride > 0;
  if (!choice.files.empty()) job.store_key["files"] = Fingerprint(choice.files);
  job.synthetic_data = choice.images == 0;
  NativeWorkload workload{worker.program, settings, hardware.gpus, job.seed, job.cluster};
  job.make_probe = ProbeMaker<NativeProbe>(workload);
  if (workload.settings.erase("data") > 0) {
    job.companions.push_back({"synthetic", "on synthetic data", ProbeMaker<NativeProbe>(workload)});
  }

  Resources resources = job.resources.value_or(Resources());
  if (Count(settings, "image_size") <= model.batch_norm_stride) resources.least_batch = 2;
  const int64_t replicas = std::max<int64_t>(1, options.Count("gpus", 0).value_or(1));
  const BaselineDefaults defaults{
      model.customary_batch, replicas, hardware.cores,
      hardware.gpus.empty() ? 0 : std::clamp<int64_t>(hardware.cpus / replicas - 1, 0, 8),
      resources.nodes};
  const auto request_for = [&](const ChoicesByKnob& listed) {
    return SpaceRequest{WithDefaults(listed, choice, hardware, job, resources), resources,
                        job.batch_limits};
  };

  if (options.subcommand != "tune") {
    SetListedSpace(options, given, WorkerKnobs(options), request_for, defaults, job);
    return;
  }

  SpaceRequest request = request_for(given);
  // A knob that only the baseline names keeps today's value.
  for (const auto& [knob, value] : today) request.choices.try_emplace(knob, Choices{{value}});
  SetSpace(request, given, job);
  // What is assumed for the baseline's open knobs must suit those that it names.
  ChoicesByKnob pinned = given;
  for (const auto& [knob, value] : today) pinned[knob] = {{value}};
  Baseline baseline = MakeBaseline(request_for(pinned), today, defaults);
  baseline.may_win &= IsAllowed(baseline.candidates.back(), given);
  job.baseline = baseline;
}

}  // namespace autotune
