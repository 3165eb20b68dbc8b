#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "probes/knob_environment.h"
#include "probes/native_probe.h"
#include "probes/table/table.h"
#include "search/input_error.h"
#include "search/text.h"
#include "tuner/job/job.h"
#include "tuner/job/machine.h"
#include "tuner/store/store.h"

namespace autotune {
namespace {

using ChoicesByKnob = std::map<std::string, Choices>;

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

template <typename Range>
Choices Among(const Range& values) {
  return {{values.begin(), values.end()}};
}

// Doublings, and the even shares of the cores and of the hardware threads. GPUs that are fed
// synthetic data hardly use the CPUs, so they get one share and no choice.
Choices ThreadChoices(const Hardware& hardware, const Choices& replicas) {
  const auto share = [](int64_t cpus, const Value& count) {
    return std::max<int64_t>(1, cpus / std::get<int64_t>(count));
  };
  if (!hardware.gpus.empty()) return {{share(hardware.cores, std::ranges::max(replicas.values))}};
  std::set<int64_t> threads;
  for (int64_t count = 1; count <= hardware.cpus; count *= 2) threads.insert(count);
  for (const Value& count : replicas.values) {
    threads.insert({share(hardware.cores, count), share(hardware.cpus, count)});
  }
  return Among(threads);
}

// Adds what is searched for each knob that the user left open.
ChoicesByKnob WithDefaults(ChoicesByKnob choices, const ModelInfo& model, const Hardware& hardware,
                           const Job& job, const Resources& resources) {
  constexpr int64_t kAboveCustomary = 32;
  const bool on_gpus = !hardware.gpus.empty();
  const auto total = job.batch_limits.global_batch ? job.batch_limits.global_batch
                                                   : job.batch_limits.max_global_batch;
  const auto words = [](const char* knob) { return Among(FindKnob(knob)->choices); };
  const int64_t largest = total.value_or(kAboveCustomary * model.customary_batch);
  choices.try_emplace("batch_size", RangeOf(std::min(resources.least_batch, largest), largest));
  // With a free global batch, more accumulation would always look faster.
  Choices accumulation = RangeOf(1, std::min(total.value_or(1), FindKnob("accumulation")->most));
  accumulation.in_between.clear();
  choices.try_emplace("accumulation", accumulation);
  const int64_t devices =
      on_gpus ? resources.gpus
              : std::min(hardware.cpus, resources.max_replicas.value_or(hardware.cpus));
  Choices replicas = RangeOf(1, devices);
  if (!on_gpus) replicas.in_between.clear();
  choices.try_emplace("replicas", replicas);
  choices.try_emplace("threads", ThreadChoices(hardware, choices.at("replicas")));
  choices.try_emplace("strategy", words("strategy"));
  choices.try_emplace(
      "precision",
      Among(on_gpus ? NativePrecisions(std::ranges::min(hardware.gpus, {}, &Gpu::capability))
                    : hardware.cpu_precisions));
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

// Says what became of values that the user listed and that no config has.
void WarnOfLeftOut(const ChoicesByKnob& given, const BuiltSpace& built, Job& job) {
  Config missing;
  for (const Dimension& dimension : built.space.dimensions()) {
    const auto listed = given.find(dimension.name);
    if (listed == given.end() || listed->second.is_range) continue;
    for (const Value& value : listed->second.values) {
      if (std::ranges::count(dimension.levels, value) > 0) continue;
      const std::string earlier = Text(missing, dimension.name);
      missing[dimension.name] = (earlier.empty() ? "" : earlier + ",") + ToString(value);
    }
  }
  if (missing.empty()) return;
  std::string reasons;
  for (const auto& [reason, count] : built.left_out) reasons += "; " + reason;
  job.warnings.push_back(
      {"left_out", fmt::format("No config has {}. Mixes are left out where they miss the global "
                               "batch or a knob has no effect{}.",
                               ToString(missing), reasons)});
}

std::vector<std::string> NamesOf(const ChoicesByKnob& choices) {
  std::vector<std::string> names;
  for (const auto& [name, values] : choices) names.push_back(name);
  return names;
}

// The knobs of each row of --at, joined by those of the flags.
std::vector<ChoicesByKnob> ListedMixes(const Options& options, const ChoicesByKnob& given) {
  const auto path = options.Text("at");
  if (!path) return {given};
  std::vector<ChoicesByKnob> mixes;
  for (const Config& row : ReadConfigs(*path)) {
    Options cells;
    for (const auto& [knob, value] : row) cells.Add("set", {knob + "=" + ToString(value), *path});
    mixes.push_back(given);
    mixes.back().merge(cells.Knobs(WorkerKnobs()));
  }
  return mixes;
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
    for (const ChoicesByKnob& listed : ListedMixes(options, given)) {
      SpaceRequest request = request_for(listed);
      request.in_between = false;
      request.oversubscribe = true;
      const BuiltSpace built = BuildSpace(request);
      WarnOfLeftOut(listed, built, job);
      for (const Config& config : FillByCustom(built.space, NamesOf(listed), customs)) {
        job.space.Add(config);
      }
    }
    return;
  }

  SpaceRequest request = request_for(given);
  // A knob that only the baseline names keeps today's value.
  for (const auto& [knob, value] : today) request.choices.try_emplace(knob, Choices{{value}});
  BuiltSpace built = BuildSpace(request);
  WarnOfLeftOut(given, built, job);
  job.space = std::move(built.space);
  // What is assumed for the baseline's open knobs must suit those that it names.
  ChoicesByKnob pinned = given;
  for (const auto& [knob, value] : today) pinned[knob] = {{value}};
  Baseline baseline = MakeBaseline(request_for(pinned), today, customs);
  baseline.may_win &= std::ranges::all_of(given, [&](const auto& knob) {
    return knob.second.Allows(baseline.rungs.back().at(knob.first));
  });
  job.baseline = baseline;
}

}  // namespace autotune
