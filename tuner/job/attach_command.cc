#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <numeric>
#include <string>
#include <vector>

#include "base/fingerprint.h"
#include "base/input_error.h"
#include "base/json.h"
#include "base/names.h"
#include "base/paths.h"
#include "base/read_file.h"
#include "base/shell_words.h"
#include "probes/ranks/cluster/host.h"
#include "probes/ranks/local/worker_info.h"
#include "probes/steps/early_end.h"
#include "probes/system/hardware/hardware.h"
#include "probes/system/knob_environment.h"
#include "probes/system/process/process_tree.h"
#include "probes/workloads/command/command_binding.h"
#include "probes/workloads/command/user_command.h"
#include "probes/workloads/model/worker_binding.h"
#include "search/domain/config.h"
#include "search/domain/knob_names.h"
#include "search/domain/knobs.h"
#include "search/domain/measurement.h"
#include "search/domain/observed.h"
#include "search/domain/parallelism.h"
#include "tuner/cli/options.h"
#include "tuner/formats/command_record.h"
#include "tuner/job/cluster_options.h"
#include "tuner/job/command_options.h"
#include "tuner/job/job.h"
#include "tuner/job/machine.h"
#include "tuner/job/model_options.h"

namespace autotune {
namespace {

namespace fs = std::filesystem;

// Named after the script rather than its interpreter or launcher.
std::string NameOf(const std::vector<std::string>& arguments) {
  auto script = std::ranges::find_if(arguments, [](auto& word) { return word.ends_with(".py"); });
  if (script == arguments.end()) script = arguments.begin();
  const std::string name = Slug(fs::path(*script).stem().string());
  return name.empty() ? "command" : name;
}

// Changes when a file that the command names does: its script, its settings.
std::string NamedFiles(const std::vector<std::string>& arguments) {
  std::string text;
  for (const std::string& word : arguments) {
    const fs::path path = PathIn(word);
    if (std::error_code absent; fs::is_regular_file(path, absent)) text += FileStamp(path);
  }
  return text;
}

Companion OnSyntheticData(const std::string& arguments, CommandJob workload) {
  std::ranges::copy(SplitWords(arguments), std::back_inserter(workload.probe_arguments));
  return {"synthetic", "on synthetic data", std::bind_front(StartCommand, workload)};
}

// What a command was seen to do, as a config of the worker's.
Config WorkerConfigLike(const Measurement& run, int64_t cores, bool on_gpus) {
  Config config = With(run.config, run.observed.knobs);
  std::erase_if(config, [](const auto& entry) { return FindReservedKnob(entry.first) == nullptr; });
  const int64_t replicas = Count(config, knob::kReplicas);
  const int64_t share =
      run.observed.samples_per_step.value_or(1) / replicas / Count(config, knob::kAccumulation);
  config[knob::kBatchSize] =
      std::max<int64_t>(1, Count(run.observed.knobs, knob::kBatchSize, share));
  if (config.contains(knob::kNodes))
    config[knob::kNodes] = std::gcd(replicas, Count(config, knob::kNodes));
  config.try_emplace(knob::kThreads, std::max<int64_t>(1, cores / PerNode(replicas, config)));
  if (on_gpus) config.insert({{knob::kBackend, "nccl"}, {knob::kParameterDevice, "gpu"}});
  return config;
}

Companion BuiltInModel(Options options, const std::vector<Gpu>& gpus, Job& job) {
  options.Replace("model", options.Text("compare_model"));
  const WorkerInfo& worker = DescribeWorker();
  const std::string problem = gpus.empty() ? "" : CudaProblemOf(job.cluster, worker);
  if (!problem.empty()) throw InputError("--compare-model: " + problem);
  const ModelChoice choice = ChooseModel(options, worker, job);
  return {
      "compared", "with the built-in " + choice.model.name,
      std::bind_front(StartWorker, WorkerJob{worker, choice.settings, gpus, job.seed, job.cluster}),
      [cores = job.hardware.value("cores", 1), on_gpus = !gpus.empty()](const Measurement& run) {
        return WorkerConfigLike(run, cores, on_gpus);
      }};
}

}  // namespace

void AttachCommand(const Options& options, CommandJob workload, const Survey* survey, Job& job) {
  constexpr double kStartupSeconds = 600;  // Data sets are indexed, and models compiled.
  if (!options.Has("startup_timeout")) job.limits.startup_seconds = kStartupSeconds;
  const Observed seen = survey != nullptr ? survey->result.observed : Observed();
  const Command example = Instantiate(workload.command, job.space.At(0), workload.gpus, {});
  RequireProgram(example);
  if (survey != nullptr) {
    workload.sandbox = survey->job.command->sandbox;
    job.least_work = LeastWorkShownBy(survey->result);
  } else if (!options.Flag("dry_run")) {
    workload.sandbox = ChooseSandbox(
        options, example, job.cluster ? ProblemOf(*job.cluster, &Host::sandbox_problem) : "");
  }

  job.name = NameOf(workload.command.arguments);
  Json recorded = Json::object();
  for (const char* name : {"probe_args", "metric", "metric_unit", "samples_per_step"}) {
    if (const auto text = options.Text(name)) recorded[name] = *text;
  }
  job.workload = ToJson(workload.command, recorded);
  if (!seen.torch.empty()) job.hardware["versions"]["torch"] = seen.torch;
  job.store_key = {{"workload", job.workload},
                   {"hardware", StableIdentity(job.hardware)},
                   {"environment", Fingerprint(Dump(InheritedTuning()))},
                   {"code", Fingerprint(seen.code + NamedFiles(example.arguments))}};

  job.command = workload;
  job.make_probe = std::bind_front(StartCommand, workload);
  if (const auto arguments = options.Text("synthetic_args"))
    job.companions.push_back(OnSyntheticData(*arguments, workload));
  if (options.Has("compare_model"))
    job.companions.push_back(BuiltInModel(options, workload.gpus, job));
}

}  // namespace autotune
