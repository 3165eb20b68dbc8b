#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "probes/workloads/command/user_command.h"
#include "probes/workloads/common/workload_record.h"
#include "probes/workloads/model/model_options.h"
#include "search/domain/choices.h"

namespace autotune {

// What keeps a command's probes from changing the user's files.
struct SandboxOptions {
  bool allows_writes = false;
  std::vector<std::filesystem::path> kept;  // The folders in which writes last.
  // Asks the user whether to go on although there is no sandbox. If it is empty, the answer is no.
  std::function<bool(const std::string& warning)> agrees;
};

struct CommandOptions {
  UserCommand command;
  ChoicesByKnob mapped;  // The values that --map names for each knob, in the order given.
  ProbeSettings probing;
  std::vector<std::string> more_arguments;  // Probes get these too, but no file records them.
  SandboxOptions sandbox;
  std::optional<bool> rehearses;  // By default it does if there is a sandbox.
  bool finds_knobs = true;        // Flags and switches are looked for.
  bool runs_live_trials = true;
  std::optional<std::string> synthetic_arguments;
  std::optional<ModelOptions> compared_model;
};

}  // namespace autotune
