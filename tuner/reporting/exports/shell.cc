#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>

#include "base/input_error.h"
#include "base/json.h"
#include "base/shell_words.h"
#include "probes/ranks/cluster/launcher.h"
#include "probes/system/process/process_tree.h"
#include "probes/workloads/command/launch_hints.h"
#include "search/domain/knob_names.h"
#include "tuner/reporting/exports/exports.h"

namespace autotune {
namespace {

using Arguments = std::vector<std::string>;

bool IsProgram(const std::string& word, std::string_view name) {
  return std::filesystem::path(word).filename().string().starts_with(name);
}

// The user's own Python stays the one that runs, with its options.
Arguments UnderTorchrun(const Arguments& launch, const Arguments& command) {
  Arguments words{"torchrun"};
  auto rest = command.begin();
  const bool plain_python = command.size() > 1 && IsProgram(command[0], "python") &&
                            (command[1] == "-m" || !command[1].starts_with('-'));
  if (plain_python) {
    if (command[0].find('/') != std::string::npos)
      words = {command[0], "-m", "torch.distributed.run"};
    ++rest;
  }
  words.insert(words.end(), launch.begin(), launch.end());
  if (!plain_python && !command.empty()) words.emplace_back("--no-python");
  words.insert(words.end(), rest, command.end());
  return words;
}

}  // namespace

std::string ExportEnv(Settings& settings) {
  settings.TakeCommand(/*arguments=*/false);
  std::string text;
  for (const auto& [name, value] : settings.source.command.environment) {
    text += fmt::format("export {}={}\n", name, ShellWords({value}));
  }
  return text.empty() ? "# The tuned config leaves the environment as it is.\n" : text;
}

std::string ExportTorchrun(Settings& settings) {
  settings.TakeCommand(/*arguments=*/true);
  for (const std::string& name : settings.source.workload.command.secrets) {
    settings.Lacks("the secret " + Dump(name), "it stands in quotes as a mark, so take those off");
  }
  Command command = settings.source.command;
  const int64_t nodes = settings.TakeCount(knob::kNodes).value_or(1);
  const int64_t replicas = settings.TakeCount(knob::kReplicas).value_or(1);
  if (!StartsTorchrun(command)) {
    if (!command.arguments.empty() && IsSrun(command.arguments))
      throw InputError("srun starts the command's ranks; use `export --to sbatch`");
    if (!command.arguments.empty() && replicas > 1) {
      throw InputError(fmt::format(
          "the command starts its {} replicas itself, so torchrun would multiply them; use "
          "`autotune run`",
          replicas));
    }
    Arguments launch{fmt::format("--nnodes={}", nodes),
                     fmt::format("--nproc-per-node={}", replicas / nodes)};
    if (nodes == 1) launch.insert(launch.begin(), "--standalone");
    command.arguments = UnderTorchrun(launch, command.arguments);
  }
  return ShellLine(command) + " \"$@\"\n";
}

}  // namespace autotune
