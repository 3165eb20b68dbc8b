#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "probes/ranks/bound_trial.h"
#include "probes/ranks/cluster/cluster.h"
#include "probes/steps/metric.h"
#include "probes/system/hardware/hardware.h"
#include "probes/system/sandbox/sandbox.h"
#include "probes/workloads/command/placeholders.h"
#include "probes/workloads/command/user_command.h"

namespace autotune {

// Everything but the config that a probe of the user's command is started with.
struct CommandJob {
  UserCommand command;
  std::vector<std::string> probe_arguments;
  std::optional<Metric> metric;
  std::optional<Placeholder> samples_per_step;  // Of all replicas together.
  std::optional<Sandbox> sandbox;               // None: writes are real.
  std::filesystem::path bytecode;               // If set, the hook keeps that of libraries here.
  std::vector<Gpu> gpus;
  bool hides_gpus = false;  // The user chose the CPU on a machine that has some.
  std::shared_ptr<Cluster> cluster;
  std::optional<bool> rehearses;  // As the user has said.
  std::string only_in_probes;     // Those of probe_arguments that the real run does not get.
  bool surveys_script = false;    // The hook is to report the script's flags and switches.
  bool reads_switches = false;
  bool may_take_turns = false;
  std::set<std::string> listed;  // The knobs whose values the user has given.
};

enum class Rehearsing : uint8_t { kNot, kWithWholeEvaluations, kFully };

BoundTrial BindToCommand(const CommandJob& job, const Trial& trial, Rehearsing rehearsing);

}  // namespace autotune
