#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "base/fingerprint.h"
#include "base/input_error.h"
#include "base/json.h"
#include "probes/ranks/local/worker_info.h"
#include "probes/steps/worker_messages.h"
#include "probes/system/hardware/hardware.h"
#include "probes/system/installed_torch.h"
#include "probes/system/knob_environment.h"
#include "probes/workloads/model/worker_binding.h"
#include "search/domain/choices.h"
#include "search/domain/config.h"
#include "search/domain/knob_names.h"
#include "search/domain/knob_table.h"
#include "search/domain/knobs.h"
#include "search/domain/machine.h"
#include "search/domain/searched_values.h"
#include "search/space/baseline.h"
#include "search/space/space_builder.h"
#include "tuner/cli/options.h"
#include "tuner/job/choices.h"
#include "tuner/job/job.h"
#include "tuner/job/machine.h"
#include "tuner/job/model_options.h"

namespace autotune {
namespace {

std::vector<std::string> WorkerKnobs(const Options& options) {
  std::vector<std::string> knobs = ReservedKnobNames();

  for (const std::string& knob : options.KnobNames()) {
    if (options.Has("data") || (knob != "workers" && knob != "prefetch")) continue;
    throw InputError(fmt::format("with synthetic data there is no knob {}; give --data", knob));
  }
  if (!options.Has("data"))
    std::erase_if(knobs,
                  [](auto& knob) { return knob == knob::kWorkers || knob == knob::kPrefetch; });
  return knobs;
}

// Adds what is searched for each knob that the user left open.
ChoicesByKnob WithDefaults(ChoicesByKnob choices, const std::vector<std::string>& knobs,
                           const Job& job) {
  const Config today;
  for (const std::string& name : InOrderOfChoice(knobs)) {
    if (choices.contains(name)) continue;
    const Knob& knob = *FindKnob(name);
    const Choices searched =
        knob.searched({knob, *job.machine, job.traits, job.batch_limits, today, choices});
    if (!searched.values.empty()) choices[name] = searched;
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
  const ModelSettings& settings = choice.settings;
  const Hardware hardware =
      ChooseMachine(options, HardwareOf(job.cluster), CudaProblemOf(job.cluster, worker), job);

  job.name = model.name;
  job.workload = WriteFields<Json>(settings);
  job.hardware["versions"]["torch"] =
      job.cluster ? job.cluster->hosts().front().torch : worker.torch;
  job.store_key = {{"workload", job.workload},
                   {"hardware", StableIdentity(job.hardware)},
                   {"environment", Fingerprint(Dump(InheritedTuning()))}};
  job.batch_norm = model.batch_norm_stride > 0;
  if (!choice.files.empty()) job.store_key["files"] = Fingerprint(choice.files);
  job.synthetic_data = choice.images == 0;
  WorkerJob workload{worker, settings, hardware.gpus, job.seed, job.cluster};
  job.make_probe = std::bind_front(StartWorker, workload);
  if (!std::exchange(workload.settings.data, "").empty()) {
    job.companions.push_back(
        {"synthetic", "on synthetic data", std::bind_front(StartWorker, workload)});
  }

  const Machine& machine = *job.machine;
  job.traits = {.usual_batch = model.customary_batch,
                .has_convolutions = model.convolutional,
                .idles_cpus_on_gpus = true};
  if (choice.images > 0) job.traits.dataset_size = choice.images;
  if (std::max<int64_t>(1, settings.image_size) <= model.batch_norm_stride)
    job.traits.least_batch = 2;
  const int64_t replicas = std::max<int64_t>(1, options.Count("gpus", 0).value_or(1));
  const BaselineDefaults defaults{
      model.customary_batch, replicas, hardware.cores,
      hardware.gpus.empty() ? 0 : std::clamp<int64_t>(hardware.cpus / replicas - 1, 0, 8),
      machine.nodes};
  const auto request_for = [&](const ChoicesByKnob& listed) {
    return SpaceRequest{WithDefaults(listed, WorkerKnobs(options), job), machine, job.batch_limits,
                        job.traits};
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
