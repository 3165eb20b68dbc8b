#include <fmt/format.h>

#include <algorithm>

#include "probes/knob_environment.h"
#include "probes/native_probe.h"

#include "search/input_error.h"
#include "search/text.h"
#include "tuner/job/choices.h"
#include "tuner/job/machine.h"
#include "tuner/store/store.h"

namespace autotune {
namespace {

std::vector<std::string> WorkerKnobs() {
  std::vector<std::string> knobs = BuiltInKnobNames();
  for (const char* knob : {"nodes", "workers", "prefetch"}) std::erase(knobs, knob);
  return knobs;
}

const ModelInfo& ChooseModel(const Options& options, const WorkerInfo& worker) {
  std::vector<std::string> names;
  names.reserve(worker.models.size());
  for (const ModelInfo& model : worker.models) names.push_back(model.name);
  return *std::ranges::find(worker.models, options.OneOf("model", names), &ModelInfo::name);
}

Config ModelSettings(const Options& options, const ModelInfo& model) {
  Config settings{{"model", model.name}};
  const auto size = [&](const std::string& name, int64_t usual, int64_t least, int64_t most) {
    if (usual == 0) {
      options.Refuse({name}, model.name + " has no such size");
    } else {
      settings[name] = options.Count(name, least, most).value_or(usual);
    }
  };
  size("image_size", model.image_size, model.min_image_size, 1 << 14);
  size("seq_len", model.seq_len, 1, model.max_seq_len);
  size("classes", model.classes, 2, 1 << 24);
  settings["optimizer"] =
      options.OneOf("optimizer", {"sgd", "adam", "adamw"}).value_or(model.optimizer);
  return settings;
}

// Adds what is searched for each knob that the user left open.
ChoicesByKnob WithDefaults(ChoicesByKnob choices, const ModelInfo& model, const Hardware& hardware,
                           const Job& job, const Resources& resources) {
  constexpr int64_t kAboveCustomary = 32;
  const bool on_gpus = !hardware.gpus.empty();
  const auto words = [](const char* knob) { return Among(FindKnob(knob)->choices); };
  const int64_t largest = job.batch_limits.Most().value_or(kAboveCustomary * model.customary_batch);
  choices.try_emplace("batch_size", RangeOf(std::min(resources.least_batch, largest), largest));
  choices.try_emplace("accumulation", AccumulationChoices(job.batch_limits));
  choices.try_emplace("replicas", ReplicaChoices(resources));
  // GPUs that are fed synthetic data hardly use the CPUs, so they get one share and no choice.
  const int64_t most_replicas = std::get<int64_t>(std::ranges::max(choices.at("replicas").values));
  choices.try_emplace("threads",
                      on_gpus ? Choices{{std::max<int64_t>(1, hardware.cores / most_replicas)}}
                              : ThreadChoices(hardware, choices.at("replicas")));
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
  const ChoicesByKnob given = options.Knobs(WorkerKnobs());
  const Config today = options.BaselineKnobs(WorkerKnobs());
  const WorkerInfo worker = DescribeWorker();
  const ModelInfo& model = ChooseModel(options, worker);
  const Config settings = ModelSettings(options, model);
  const Hardware hardware = ChooseMachine(options, DetectHardware(), CudaProblem(worker), job);

  job.name = model.name;
  job.workload = {{"model", model.name}};
  job.workload.update(ToJson(settings));
  job.hardware["versions"]["torch"] = worker.torch;
  job.store_key = {{"workload", job.workload},
                   {"hardware", StableIdentity(job.hardware)},
                   {"environment", Fingerprint(Dump(InheritedTuning()))}};
  job.batch_norm = model.batch_norm_stride > 0;
  job.synthetic_data = true;
  job.make_probe = [workload = NativeWorkload{worker.path, settings, hardware.gpus, job.seed}](
                       SupervisorOptions supervisor) {
    return std::make_unique<NativeProbe>(workload, std::move(supervisor));
  };

  Resources resources = job.resources.value_or(Resources());
  if (Count(settings, "image_size") <= model.batch_norm_stride) resources.least_batch = 2;
  const Customs customs{model.customary_batch,
                        std::max<int64_t>(1, options.Count("gpus", 0).value_or(1)), hardware.cores};
  const auto request_for = [&](const ChoicesByKnob& listed) {
    return SpaceRequest{WithDefaults(listed, model, hardware, job, resources), resources,
                        job.batch_limits};
  };

  if (options.command == "measure") {
    SetListedSpace(options, given, WorkerKnobs(), request_for, customs, job);
    return;
  }

  SpaceRequest request = request_for(given);
  // A knob that only the baseline names keeps today's value.
  for (const auto& [knob, value] : today) request.choices.try_emplace(knob, Choices{{value}});
  SetSpace(request, given, job);
  // What is assumed for the baseline's open knobs must suit those that it names.
  ChoicesByKnob pinned = given;
  for (const auto& [knob, value] : today) pinned[knob] = {{value}};
  Baseline baseline = MakeBaseline(request_for(pinned), today, customs);
  baseline.may_win &= IsAllowed(baseline.rungs.back(), given);
  job.baseline = baseline;
}

}  // namespace autotune
