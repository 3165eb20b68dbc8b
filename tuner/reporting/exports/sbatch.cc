#include <algorithm>
#include <cstdint>
#include <string>

#include <fmt/format.h>

#include "base/humanize.h"
#include "base/input_error.h"
#include "base/names.h"
#include "base/shell_words.h"
#include "probes/ranks/cluster/launcher.h"
#include "probes/system/installation.h"
#include "probes/workloads/command/launch_hints.h"
#include "probes/workloads/common/hardware_record.h"
#include "search/domain/knob_names.h"
#include "search/domain/parallelism.h"
#include "tuner/reporting/exports/exports.h"

namespace autotune {

std::string ExportSbatch(Settings& settings) {
  const ExportSource& source = settings.source;
  if (source.device == kReplayDevice)
    throw InputError("this file was tuned on a table, so there is no job to submit");
  const int64_t nodes = settings.TakeCount(knob::kNodes).value_or(1);
  settings.TakeCount(knob::kReplicas);
  // Under srun each rank is a task. Any other command starts a node's ranks itself.
  const bool ranks_are_tasks = !source.user_command || IsSrun(source.command.arguments);
  const bool has_torchrun = StartsTorchrun(source.command);
  const int64_t ranks = PerNode(DevicesUsed(source.config), source.config);
  const int64_t tasks = ranks_are_tasks && !has_torchrun ? ranks : 1;

  std::string text = fmt::format("#!/bin/sh\n#SBATCH --job-name=tuned-{}\n#SBATCH --nodes={}\n",
                                 Slug(source.file.stem().stem().string()), nodes);
  // One task is Slurm's default. If it is named, Lightning takes it for the count of ranks.
  if (ranks_are_tasks || (ranks == 1 && source.gpus <= 1)) {
    text += fmt::format("#SBATCH --ntasks-per-node={}\n", tasks);
  }
  text += fmt::format("#SBATCH --cpus-per-task={}\n", std::max<int64_t>(1, source.cpus / tasks));
  if (source.gpus > 0) text += fmt::format("#SBATCH --gpus-per-node={}\n", source.gpus);
  text += "# Add your site's --partition, --account and --time";
  text += source.host_memory_bytes
              ? fmt::format(", and a --mem well above the {} that a node used.\n",
                            FormatBytes(*source.host_memory_bytes))
              : ".\n";
  const std::string file =
      ShellWords({source.file}) +
      (source.allowed.empty() ? "" : " " + ShellWords({"--allow", source.allowed}));
  text += fmt::format("set -e\n{} check {}\n", ShellWords({OwnProgram()}), file);

  if (source.user_command) {
    settings.TakeCommand(/*arguments=*/true);
    for (const auto& [knob, value] : settings.Switched()) settings.Take(knob);
    return text + fmt::format("exec {} run {} -- \"$@\"\n", ShellWords({OwnProgram()}), file);
  }
  settings.Lacks("the training of a built-in model",
                 "give sbatch your own command after the script's name");
  return text + ExportEnv(settings) + "[ $# -eq 0 ] || exec srun \"$@\"\n";
}

}  // namespace autotune
