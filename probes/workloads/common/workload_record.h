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
  bool has_other_threads = false;
  ProbeSettings probing;
  Words secrets;  // The variables whose marks stand in the texts above.
};

// The model of a Transformers config, which only `plan` takes. What is left open is "" or 0.
struct TransformersRecord {
  std::string model;         // A folder, a config.json, or a name on the Hub.
  std::string architecture;  // The class that was built from it.
  int64_t seq_len = 0;
  int64_t image_size = 0;
  std::string optimizer;
  std::string attention;
  int64_t lora_rank = 0;

  bool empty() const { return model.empty(); }
};

template <typename Visitor>
void Fields(Visitor& v, TransformersRecord& settings) {
  v.Required("model", settings.model);
  v.IfSet("architecture", settings.architecture);
  v.IfSet("seq_len", settings.seq_len);
  v.IfSet("image_size", settings.image_size);
  v.Required("optimizer", settings.optimizer);
  v.IfSet("attention", settings.attention);
  v.Required("lora_rank", settings.lora_rank);
}

// What was trained, as files hold it. One of the four is filled in.
struct WorkloadRecord {
  ModelSettings model;
  std::string table;
  CommandRecord command;
  TransformersRecord transformers;
};

}  // namespace autotune
