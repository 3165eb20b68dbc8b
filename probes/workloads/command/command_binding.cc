#include "probes/workloads/command/command_binding.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <random>

#include "probes/ranks/bound_trial.h"
#include "probes/ranks/live_workload.h"
#include "probes/ranks/local/ranks.h"
#include "probes/workloads/command/launch_hints.h"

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

LaunchSpec CommandLaunchSpec(const CommandJob& job, const Config& config, const std::string& group,
                             const Placement& place) {
  const bool under_srun = job.cluster && IsSrun(job.command.arguments);
  // srun gives each of its tasks the GPUs that its options ask for.
  std::vector<Gpu> gpus = place.gpus;
  gpus.resize(under_srun ? 0 : std::min(gpus.size(), job.gpus.size()));
  Command command = Instantiate(job.command, config, gpus, {place.scratch / kUsersScratchName});
  for (const auto& [name, value] : TrackersOff(place.scratch)) command.environment[name] = value;
  if (job.hides_gpus) command.environment["CUDA_VISIBLE_DEVICES"] = "";
  command.environment.try_emplace("PYTHONUNBUFFERED", "1");  // Its last lines must reach the log.
  if (!job.metric) AddHook(config, place.scratch / kHookName, command.environment);

  LaunchSpec spec{.is_users = true, .reads_output = job.metric.has_value()};
  if (job.sandbox) spec.sandbox = {job.sandbox->kept(), group};
  if (!job.cluster) {
    spec.commands = {job.sandbox ? job.sandbox->Around(command, place.scratch, group) : command};
    return spec;
  }
  command.environment.merge(InterfaceEnvironment(job.cluster->launcher()));
  if (under_srun) {
    command.arguments = SplitSrun(command.arguments).program;
    command.directory.clear();  // Where srun has put the task.
  } else {
    command.environment.merge(MeetingEnvironment(place.master_address, place.master_port));
    command.environment.merge(OwnRanksEnvironment(command, job.cluster->launcher()));
    for (const char* name : kNodeRankVariables)
      command.environment.emplace(name, std::to_string(place.node));
  }
  spec.commands = {command};

  return spec;
}

// Leaves out what the way of counting cannot have shown.
void Interpret(const CommandJob& job, Measurement& result) {
  Observed& observed = result.observed;
  if (job.samples_per_step) observed.counted_by = "option";
  if (observed.counted_by.empty()) observed.counted_by = job.metric ? "assumed" : "program";
  if (observed.steps_by.empty()) observed.steps_by = job.metric ? "metric" : "program";
  if (observed.counted_by == "option" || observed.counted_by == "assumed") {
    observed.knobs.erase(knob::kBatchSize);
    observed.knobs.erase(knob::kAccumulation);
  }
  if (job.metric) observed.knobs.erase(knob::kReplicas);
  if (observed.counted_by == "assumed") return;
  int64_t total = observed.samples_per_step.value_or(1);
  if (observed.steps_by == "backward" && observed.counted_by != "option") {
    observed.knobs.erase(knob::kAccumulation);  // An update by hand cannot be seen.
    total *= Count(result.config, knob::kAccumulation);
  }
  observed.global_batch = total;
}

BoundTrial BindToCommand(const CommandJob& job, const Config& config) {
  const Command typed = Instantiate(job.command, config, {}, {"SCRATCH"});
  std::random_device random;
  const std::string group = fmt::format("autotune-{:08x}{:08x}", random(), random());
  BoundTrial bound{
      .make_spec =
          [=](const Placement& place) { return CommandLaunchSpec(job, config, group, place); },
      .gpus = job.gpus,
      .cluster = job.cluster,
      .shown = typed,
      .is_users = true,
      .metric = job.metric,
      .interpret = [job](Measurement& result) { Interpret(job, result); }};
  if (job.cluster && IsSrun(typed.arguments)) {
    bound.users_launcher = {SplitSrun(typed.arguments).launcher, typed.environment,
                            typed.directory};
  }
  if (job.samples_per_step) bound.samples_per_step = job.samples_per_step->Product(config);
  return bound;
}

}  // namespace

std::unique_ptr<RunningWorkload> StartCommand(CommandJob job, const Supervision& supervision) {
  std::ranges::copy(job.probe_arguments, std::back_inserter(job.command.arguments));
  return std::make_unique<LiveWorkload>(
      [job](const Trial& trial) { return BindToCommand(job, trial.config); }, supervision);
}

}  // namespace autotune
