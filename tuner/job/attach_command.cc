#include <algorithm>

#include "probes/knob_environment.h"
#include "probes/native_probe.h"
#include "search/input_error.h"
#include "search/text.h"
#include "tuner/job/command_options.h"
#include "tuner/job/machine.h"
#include "tuner/job/model_options.h"
#include "tuner/store/command_record.h"
#include "tuner/store/store.h"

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
    const fs::path path = word.substr(word.find('=') + 1);
    if (std::error_code absent; fs::is_regular_file(path, absent)) text += FileStamp(path);
  }
  return text;
}

Companion OnSyntheticData(const std::string& arguments, CommandWorkload workload) {
  std::ranges::copy(SplitWords(arguments), std::back_inserter(workload.probe_arguments));
  return {"synthetic", "on synthetic data", ProbeMaker<CommandProbe>(workload)};
}

Companion BuiltInModel(Options options, const std::vector<Gpu>& gpus, Job& job) {
  options.Replace("model", options.Text("compare_model"));
  const WorkerInfo worker = DescribeWorker();
  if (!gpus.empty() && !CudaProblem(worker).empty())
    throw InputError("--compare-model: " + CudaProblem(worker));
  const ModelChoice choice = ChooseModel(options, worker, job);
  const auto config_like = [on_gpus = !gpus.empty()](const Measurement& run) {
    Config config{
        {"batch_size", Count(run.observed, "samples_per_step") /
                           Count(run.observed, "replicas", Count(run.config, "replicas")) /
                           Count(run.config, "accumulation")}};
    for (const char* knob : {"batch_size", "accumulation", "replicas", "threads", "precision",
                             "layout", "allocator", "workers"}) {
      const Config& known = run.observed.contains(knob) ? run.observed : run.config;
      if (known.contains(knob) && (knob != std::string("batch_size") || &known == &run.observed))
        config[knob] = known.at(knob);
    }
    config["batch_size"] = std::max<int64_t>(1, Count(config, "batch_size"));
    config.try_emplace("threads",
                       std::max<int64_t>(1, DetectHardware().cores / Count(config, "replicas")));
    if (on_gpus) config.insert({{"backend", "nccl"}, {"parameter_device", "gpu"}});
    return config;
  };
  return {"compared", "with the built-in " + choice.model.name,
          ProbeMaker<NativeProbe>(NativeWorkload{worker.path, choice.settings, gpus, job.seed}),
          config_like};
}

}  // namespace

void AttachCommand(const Options& options, CommandWorkload workload, const Survey* survey,
                   Job& job) {
  constexpr double kStartupSeconds = 600;  // Data sets are indexed, and models compiled.
  if (!options.Has("startup_timeout")) job.limits.startup_seconds = kStartupSeconds;
  const Config seen = survey != nullptr ? survey->result.observed : Config();
  const Command example = Instantiate(workload.command, job.space.At(0), workload.gpus, {});
  RequireProgram(example);
  if (survey != nullptr) {
    workload.sandbox = survey->job.command->sandbox;
  } else if (!options.Flag("dry_run")) {
    workload.sandbox = ChooseSandbox(options, example);
  }

  job.name = NameOf(workload.command.arguments);
  job.workload = ToJson(workload.command);
  for (const char* name : {"probe_args", "metric", "metric_unit", "samples_per_step"}) {
    if (const auto text = options.Text(name)) job.workload[name] = *text;
  }
  if (seen.contains("torch")) job.hardware["versions"]["torch"] = Text(seen, "torch");
  job.store_key = {{"workload", job.workload},
                   {"hardware", StableIdentity(job.hardware)},
                   {"environment", Fingerprint(Dump(InheritedTuning()))},
                   {"code", Fingerprint(Text(seen, "code") + NamedFiles(example.arguments))}};

  job.command = workload;
  job.make_probe = ProbeMaker<CommandProbe>(workload);
  if (const auto arguments = options.Text("synthetic_args"))
    job.companions.push_back(OnSyntheticData(*arguments, workload));
  if (options.Has("compare_model"))
    job.companions.push_back(BuiltInModel(options, workload.gpus, job));
}

}  // namespace autotune
