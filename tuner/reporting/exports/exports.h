#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "probes/system/process/process_tree.h"
#include "probes/workloads/command/user_command.h"
#include "probes/workloads/common/workload_record.h"
#include "search/domain/config.h"
#include "search/domain/knob_names.h"

// A tuned config in other tools' words.

namespace autotune {

struct ExportSource {
  Config config;
  WorkloadRecord workload;
  std::string device;
  Command command;  // Without arguments unless a user's command was tuned.
  std::optional<UserCommand> user_command;
  std::filesystem::path file;  // The tuned file, as an absolute path.
  int64_t cpus = 1;            // On each node, as are the next two.
  size_t gpus = 0;
  std::optional<double> host_memory_bytes;
  std::string allowed;  // As --allow has it.
};

// Hands a target the settings, and keeps track of those that it has not taken.
class Settings {
 public:
  explicit Settings(const ExportSource& source) : source(source) {}

  // Nothing if the config lacks the knob, or it has no effect there.
  std::optional<int64_t> TakeCount(KnobName knob);
  // "" unless its value is among those that the target has words for.
  std::string TakeWord(KnobName knob, const std::set<std::string>& expressible);
  // The knobs that the variables carry, and with `arguments` those of the command too.
  void TakeCommand(bool arguments);
  // The values that only the hook's switches bring about.
  Config Switched() const;
  void Take(KnobName knob) { taken_.insert(knob); }

  // Something other than a knob that the target has no words for.
  void Lacks(const std::string& setting, const std::string& advice) {
    lacking.emplace_back(setting, advice);
  }

  std::vector<std::string> Left() const;

  const ExportSource& source;
  std::vector<std::pair<std::string, std::string>> lacking;

 private:
  std::set<std::string> taken_;
};

struct ExportTarget {
  std::string name;
  std::string (*write)(Settings& settings);
  // How an earlier export is known: each of its lines matches this pattern, or one has the mark.
  const char* line = "";
  const char* mark = nullptr;
};

const std::vector<ExportTarget>& ExportTargets();

struct Export {
  std::string text;
  std::vector<std::pair<std::string, std::string>> not_expressed;  // "knob=value", and what to do.
};

Export ExportTo(const std::string& target, const ExportSource& source);

// False for a file of the user's for the same tool, which has settings that no export has.
bool IsExportTo(const std::string& target, const std::string& text);

// In python.cc.
std::string ExportPython(Settings& settings);
// In shell.cc.
std::string ExportEnv(Settings& settings);
std::string ExportTorchrun(Settings& settings);
// In sbatch.cc.
std::string ExportSbatch(Settings& settings);
// In frameworks.cc.
std::string ExportTransformers(Settings& settings);
std::string ExportLightning(Settings& settings);
std::string ExportDeepspeed(Settings& settings);
// In tf_cnn_benchmarks.cc.
std::string ExportTfCnnBenchmarks(Settings& settings);

}  // namespace autotune
