#include "probes/workloads/command/command_probe.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <utility>

namespace autotune {
namespace {

namespace fs = std::filesystem;

EnvironmentChanges TrackersOff(const fs::path& scratch) {
  return {{"WANDB_MODE", "disabled"},
          {"SWANLAB_MODE", "disabled"},
          {"COMET_AUTO_LOG_DISABLE", "1"},
          {"COMET_START_ONLINE", "0"},
          {"NEPTUNE_MODE", "debug"},
          {"CLEARML_OFFLINE_MODE", "1"},
          // MLflow cannot be switched off, only sent elsewhere.
          {"MLFLOW_TRACKING_URI", "file://" + (scratch / "mlflow").string()},
          {"MLFLOW_ALLOW_FILE_STORE", "true"}};
}

void AddHook(const Config& config, const fs::path& folder, EnvironmentChanges& environment) {
  const std::string others =
      environment.contains("PYTHONPATH") ? environment["PYTHONPATH"] : Environment("PYTHONPATH");
  environment["PYTHONPATH"] = folder.string() + (others.empty() ? "" : ":" + others);
  nlohmann::json expected = nlohmann::json::object();
  for (const KnobName knob : {knob::kBatchSize, knob::kAccumulation, knob::kReplicas}) {
    if (config.contains(knob)) expected[knob.str()] = Count(config, knob);
  }
  environment["AUTOTUNE_CONFIG"] = expected.dump();
}

LaunchSpec CommandLaunchSpec(const CommandWorkload& workload, const Config& config,
                             const Placement& place) {
  const bool under_srun = workload.cluster && IsSrun(workload.command.arguments);
  // srun gives each of its tasks the GPUs that its options ask for.
  std::vector<Gpu> gpus = place.gpus;
  gpus.resize(under_srun ? 0 : std::min(gpus.size(), workload.gpus.size()));
  Command command =
      Instantiate(workload.command, config, gpus, {place.scratch / kUsersScratchName});
  for (const auto& [name, value] : TrackersOff(place.scratch)) command.environment[name] = value;
  if (workload.hides_gpus) command.environment["CUDA_VISIBLE_DEVICES"] = "";
  command.environment.try_emplace("PYTHONUNBUFFERED", "1");  // Its last lines must reach the log.
  if (!workload.metric) AddHook(config, place.scratch / kHookName, command.environment);

  LaunchSpec spec{.is_users = true, .reads_output = workload.metric.has_value()};
  if (!workload.cluster) {
    spec.commands = {workload.sandbox ? workload.sandbox->Around(command, place.scratch) : command};
    return spec;
  }
  command.environment.merge(InterfaceEnvironment(workload.cluster->launcher()));
  if (under_srun) {
    command.arguments = SplitSrun(command.arguments).program;
    command.directory.clear();  // Where srun has put the task.
  } else {
    command.environment.merge(MeetingEnvironment(place.master_address, place.master_port));
    for (const char* name : kNodeRankVariables)
      command.environment.emplace(name, std::to_string(place.node));
  }
  spec.commands = {command};
  if (workload.sandbox) spec.sandbox = workload.sandbox->kept();
  return spec;
}

// Leaves out what the way of counting cannot have shown.
void Interpret(const CommandWorkload& workload, Measurement& result) {
  Observed& observed = result.observed;
  if (workload.samples_per_step) observed.counted_by = "option";
  if (observed.counted_by.empty()) observed.counted_by = workload.metric ? "assumed" : "program";
  if (observed.steps_by.empty()) observed.steps_by = workload.metric ? "metric" : "program";
  if (observed.counted_by == "option" || observed.counted_by == "assumed") {
    observed.knobs.erase(knob::kBatchSize);
    observed.knobs.erase(knob::kAccumulation);
  }
  if (workload.metric) observed.knobs.erase(knob::kReplicas);
  if (observed.counted_by == "assumed") return;
  int64_t total = observed.samples_per_step.value_or(1);
  if (observed.steps_by == "backward" && observed.counted_by != "option") {
    observed.knobs.erase(knob::kAccumulation);  // An update by hand cannot be seen.
    total *= Count(result.config, knob::kAccumulation);
  }
  observed.global_batch = total;
}

}  // namespace

CommandProbe::CommandProbe(CommandWorkload workload, SupervisorOptions options)
    : workload_(std::move(workload)), options_(std::move(options)) {
  std::ranges::copy(workload_.probe_arguments, std::back_inserter(workload_.command.arguments));
}

std::optional<Measurement> CommandProbe::Run(const Trial& trial) {
  const Command typed = Instantiate(workload_.command, trial.config, {}, {"SCRATCH"});
  Children children{
      .spec =
          [&](const Placement& place) { return CommandLaunchSpec(workload_, trial.config, place); },
      .gpus = workload_.gpus,
      .cluster = workload_.cluster,
      .users_command = typed,
      .metric = workload_.metric};
  if (workload_.cluster && IsSrun(typed.arguments)) {
    children.users_launcher = {SplitSrun(typed.arguments).launcher, typed.environment,
                               typed.directory};
  }
  if (workload_.samples_per_step) {
    children.samples_per_step = workload_.samples_per_step->Product(trial.config);
  }
  std::optional<Measurement> result = Supervise(trial, children, options_);
  if (result && result->ok()) Interpret(workload_, *result);
  return result;
}

}  // namespace autotune
