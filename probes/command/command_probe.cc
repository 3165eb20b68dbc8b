#include "probes/command/command_probe.h"

#include <nlohmann/json.hpp>

#include "probes/command/hook.h"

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
  WriteHook(folder);
  const std::string others =
      environment.contains("PYTHONPATH") ? environment["PYTHONPATH"] : Environment("PYTHONPATH");
  environment["PYTHONPATH"] = folder.string() + (others.empty() ? "" : ":" + others);
  nlohmann::json expected = nlohmann::json::object();
  for (const char* knob : {"batch_size", "accumulation", "replicas"}) {
    if (config.contains(knob)) expected[knob] = Count(config, knob);
  }
  environment["AUTOTUNE_CONFIG"] = expected.dump();
}

// Leaves out what the way of counting cannot have shown.
void Interpret(const CommandWorkload& workload, Measurement& result) {
  Config& observed = result.observed;
  if (workload.samples_per_step) {
    observed["counted_by"] = "option";
  } else {
    observed.try_emplace("counted_by", workload.metric ? "assumed" : "program");
  }
  observed.try_emplace("steps_by", workload.metric ? "metric" : "program");
  const std::string counted_by = Text(observed, "counted_by");
  if (counted_by == "option" || counted_by == "assumed") {
    observed.erase("batch_size");
    observed.erase("accumulation");
  }
  if (workload.metric) observed.erase("replicas");
  if (counted_by == "assumed") return;
  int64_t total = Count(observed, "samples_per_step");
  if (Text(observed, "steps_by") == "backward" && counted_by != "option") {
    observed.erase("accumulation");  // An update by hand cannot be seen.
    total *= Count(result.config, "accumulation");
  }
  observed["global_batch"] = total;
}

}  // namespace

CommandProbe::CommandProbe(CommandWorkload workload, SupervisorOptions options)
    : workload_(std::move(workload)), options_(std::move(options)) {
  std::ranges::copy(workload_.probe_arguments, std::back_inserter(workload_.command.arguments));
}

std::optional<Measurement> CommandProbe::Run(const Trial& trial) {
  const ScratchFolder scratch;
  const fs::path folder = scratch.path() / "scratch";
  fs::create_directory(folder);
  Command command = Instantiate(workload_.command, trial.config, workload_.gpus, {folder});
  for (const auto& [name, value] : TrackersOff(scratch.path())) command.environment[name] = value;
  if (workload_.hides_gpus) command.environment["CUDA_VISIBLE_DEVICES"] = "";
  command.environment.try_emplace("PYTHONUNBUFFERED", "1");  // Its last lines must reach the log.
  if (!workload_.metric) AddHook(trial.config, scratch.path() / "hook", command.environment);

  Children children{.users_command = command.arguments, .metric = workload_.metric};
  if (workload_.samples_per_step) {
    children.samples_per_step = workload_.samples_per_step->Product(trial.config);
  }
  children.commands = {workload_.sandbox ? workload_.sandbox->Around(command, scratch.path())
                                         : command};
  std::optional<Measurement> result = Supervise(trial, std::move(children), scratch, options_);
  if (result && result->ok()) Interpret(workload_, *result);
  return result;
}

}  // namespace autotune
