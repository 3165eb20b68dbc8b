#include "probes/workloads/command/command_binding.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <random>

#include <regex>
#include "base/strings.h"
#include "probes/ranks/bound_trial.h"
#include "probes/ranks/local/ranks.h"
#include "probes/workloads/command/flag_guesses.h"
#include "probes/workloads/command/launch_hints.h"
#include "probes/workloads/command/routing.h"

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

// What the hook is asked to do. probes/hook/autotune_hook/probe.py explains the keys.
nlohmann::json RequestToHook(const CommandJob& job, const Trial& trial, Rehearsing rehearsing) {
  const bool is_audited = trial.auditing != Auditing::kNot;
  const char* audit = trial.auditing == Auditing::kNudged ? "nudged" : "exact";
  const bool is_soak = trial.purpose == Purpose::kSoak;
  const double evaluation_seconds = is_soak ? 3 : 0.7;
  const bool is_traced = trial.tracing != Tracing::kNot;
  const char* trace = trial.tracing == Tracing::kReal ? "real" : "hollow";
  return {{"traces_lines", !is_audited && !is_traced},
          {"scatters", !is_audited},
          {"trace", is_traced ? trace : ""},
          {"reads_switches", job.reads_switches},
          {"takes_turns", trial.process != Process::kOwn},
          {"audit", is_audited ? audit : ""},
          {"rehearses", rehearsing != Rehearsing::kNot},
          {"evaluation_seconds", rehearsing == Rehearsing::kFully ? evaluation_seconds : 0},
          {"scan_seconds", is_soak ? std::max(5.0, trial.soak_seconds / 4) : 0},
          {"without", Split(trial.without, ',')}};
}

void AddHook(const Config& config, const nlohmann::json& request, const fs::path& folder,
             EnvironmentChanges& environment) {
  environment["AUTOTUNE_PROBE"] = request.dump();
  // What is written in capitals is a variable.
  for (const std::string mode : request["without"]) {
    if (Lower(mode) != mode) environment[mode] = mode == "TORCH_DISTRIBUTED_DEBUG" ? "OFF" : "0";
  }
  AddHookToPath(folder, environment);
  nlohmann::json expected = nlohmann::json::object();
  for (const KnobName knob : {knob::kBatchSize, knob::kAccumulation, knob::kReplicas}) {
    if (config.contains(knob)) expected[knob.str()] = Count(config, knob);
  }
  environment["AUTOTUNE_CONFIG"] = expected.dump();
}

LaunchSpec CommandLaunchSpec(const CommandJob& job, const Config& config,
                             const nlohmann::json& request, const std::string& group,
                             const Placement& place) {
  const bool under_srun = job.cluster && IsSrun(job.command.arguments);
  // srun gives each of its tasks the GPUs that its options ask for.
  std::vector<Gpu> gpus = place.gpus;
  gpus.resize(under_srun ? 0 : std::min(gpus.size(), job.gpus.size()));
  UserCommand typed = job.command;
  typed.has_other_threads |= !job.metric;  // Only a run shows whether it has.
  Command command = Instantiate(typed, config, gpus, {place.scratch / kUsersScratchName});
  for (const auto& [name, value] : TrackersOff(place.scratch)) command.environment[name] = value;
  if (job.hides_gpus || !request["trace"].get<std::string>().empty())
    command.environment["CUDA_VISIBLE_DEVICES"] = "";
  command.environment.try_emplace("PYTHONUNBUFFERED", "1");  // Its last lines must reach the log.
  if (!job.metric) AddHook(config, request, place.scratch / kHookName, command.environment);
  if (!job.bytecode.empty()) command.environment["AUTOTUNE_BYTECODE"] = job.bytecode;
  if (job.surveys_script) command.environment["AUTOTUNE_FLAGS"] = PatternOfFlagNames();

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

// A probe that is told when to evaluate, to save or to stop says nothing of the real run's.
void LeaveOutWhatArgumentsChange(const std::string& arguments, Measurement& result) {
  const auto mentions = [&](const char* words) {
    return std::regex_search(arguments, std::regex(words, std::regex::icase));
  };
  const auto leave_out = [&](std::optional<double> Measurement::* overhead) {
    AddOverhead(result, overhead, -(result.*overhead).value_or(0));
    result.*overhead = std::nullopt;
  };
  if (mentions("eval|[-_.]val|test")) leave_out(&Measurement::evaluation_seconds);
  if (mentions("save|ckpt|checkpoint")) leave_out(&Measurement::checkpoint_seconds);
  if (mentions("epoch|step|iter")) {
    result.run_seconds.reset();
    result.observed.run_steps.reset();
  }
  ForecastRun(result);
}

// Leaves out what the way of counting cannot have shown.
void Interpret(const CommandJob& job, Measurement& result) {
  LeaveOutWhatArgumentsChange(job.only_in_probes, result);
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

}  // namespace

BoundTrial BindToCommand(const CommandJob& job, const Trial& trial, Rehearsing rehearsing) {
  constexpr double kRehearsalSeconds = 30;
  const Config& config = trial.config;
  const nlohmann::json request = RequestToHook(job, trial, rehearsing);
  const Command typed = Instantiate(job.command, config, {}, {"SCRATCH"});
  std::random_device random;
  const std::string group = fmt::format("autotune-{:08x}{:08x}", random(), random());
  BoundTrial bound{.make_spec =
                       [=](const Placement& place) {
                         return CommandLaunchSpec(job, config, request, group, place);
                       },
                   .gpus = job.gpus,
                   .cluster = job.cluster,
                   .shown = typed,
                   .is_users = true,
                   .rehearsal_seconds = rehearsing == Rehearsing::kNot
                                            ? 0
                                            : std::max(kRehearsalSeconds, trial.soak_seconds),
                   .metric = job.metric,
                   .interpret = [job](Measurement& result) { Interpret(job, result); }};
  if (job.cluster && IsSrun(typed.arguments)) {
    bound.users_launcher = {SplitSrun(typed.arguments).launcher, typed.environment,
                            typed.directory};
  }
  if (job.samples_per_step) bound.samples_per_step = job.samples_per_step->Product(config);
  return bound;
}

}  // namespace autotune
