#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/environment.h"
#include "probes/system/hardware/hardware.h"
#include "probes/system/process/process_tree.h"
#include "probes/workloads/command/placeholders.h"
#include "probes/workloads/common/route.h"
#include "search/domain/config.h"
#include "search/domain/knob_names.h"

namespace autotune {

// The user's training command, with placeholders where the knobs go.
struct UserCommand {
  using Words = std::vector<std::string>;

  Words arguments;
  EnvironmentChanges environment;
  std::filesystem::path directory;
  Words own_knobs;
  // By knob and value: the arguments that a value stands for.
  std::map<std::string, std::map<std::string, Words>> meanings;
  // What the user runs today. It gets the environment as it is.
  Config today;
  // Whether `replicas` decides how many GPUs are visible.
  bool replicas_choose_gpus = false;
  // Where it uses only some of the GPUs that it can see: their places in that list.
  std::vector<int64_t> gpus_used;
  // It trains with something else than PyTorch, whose threads have variables of their own.
  bool has_other_threads = false;
  Routes routes;  // Of the knobs for which a flag or a switch was found.

  // Those of the arguments, then those of the environment. Throws InputError for a near miss.
  std::vector<Placeholder> Placeholders() const;
  bool Mentions(KnobName knob) const;
  // The reserved knobs, and then its own.
  Words KnownKnobs() const;
  // The default of {nodes}.
  std::optional<int64_t> NodesToday() const;
  // Whether the command can be given another value of this knob.
  bool Takes(KnobName knob) const;
};

struct Scratch {
  std::filesystem::path folder = "/";
  bool is_probe = true;  // In a real run, {scratch=PATH} is its own PATH.
};

// The command with the config's values, and the variables through which threads, allocator and GPUs
// take effect. `gpus` may be empty.
Command Instantiate(const UserCommand& command, const Config& config, const std::vector<Gpu>& gpus,
                    const Scratch& scratch);

// The knobs' values today, from the placeholders' defaults and from what is `known` otherwise.
// A product's default settles the first of its knobs that is open. Throws InputError.
Config DefaultsOf(const UserCommand& command, Config known);

}  // namespace autotune
