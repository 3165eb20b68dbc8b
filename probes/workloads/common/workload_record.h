#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "probes/steps/worker_messages.h"
#include "search/domain/config.h"

namespace autotune {

// How a command's probes differ from its real run, as the user typed it. Each may be "".
struct ProbeSettings {
  std::string arguments;
  std::string metric;
  std::string metric_unit;
  std::string samples_per_step;
};

// A user's command as files hold it: a UserCommand without its secrets.
struct CommandRecord {
  using Words = std::vector<std::string>;

  Words arguments;
  std::filesystem::path directory;
  std::map<std::string, std::optional<std::string>> environment;  // A secret has no value.
  Words own_knobs;
  std::map<std::string, std::map<std::string, Words>> meanings;
  Config today;
  bool replicas_choose_gpus = false;
  std::vector<int64_t> gpus_used;
  ProbeSettings probing;
  Words secrets;  // The variables whose marks stand in the texts above.
};

// What was trained, as files hold it. One of the three is filled in.
struct WorkloadRecord {
  ModelSettings model;
  std::string table;
  CommandRecord command;
};

}  // namespace autotune
