#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "base/humanize.h"
#include "base/input_error.h"
#include "base/secrets.h"
#include "base/shell_words.h"
#include "probes/ranks/cluster/cluster.h"
#include "probes/ranks/cluster/host.h"
#include "probes/ranks/cluster/launcher.h"
#include "probes/ranks/local/hook_files.h"
#include "probes/system/hardware/gpu_choice.h"
#include "probes/system/hardware/hardware.h"
#include "probes/system/knob_environment.h"
#include "probes/system/process/process_tree.h"
#include "probes/workloads/command/command_options.h"
#include "probes/workloads/command/command_record.h"
#include "probes/workloads/command/launch_hints.h"
#include "probes/workloads/command/readiness.h"
#include "probes/workloads/command/routing.h"
#include "probes/workloads/common/common_options.h"
#include "probes/workloads/common/site.h"
#include "probes/workloads/find_cluster.h"
#include "search/domain/config.h"
#include "search/domain/knob_names.h"
#include "tuner/cli/job_options.h"
#include "tuner/cli/options.h"
#include "tuner/cli/subcommands/open_tuned_file.h"
#include "tuner/cli/subcommands/subcommands.h"
#include "tuner/cli/workload_options.h"
#include "tuner/formats/tuned_command.h"
#include "tuner/formats/tuned_file.h"
#include "tuner/reporting/terminal/print.h"

namespace autotune {
namespace {

namespace fs = std::filesystem;

// As many of those that are granted now as it was tuned with.
std::vector<Gpu> GpusToRunOn(const TunedFile& file, std::vector<Gpu> visible) {
  const size_t needed = GpusNeeded(file);
  if (visible.empty() && HasUnlistedGpus(file)) return {};
  if (visible.size() < needed) {
    throw InputError(fmt::format("the config needs {}, and {} can be used here",
                                 Plural(needed, "GPU"), visible.size()));
  }
  if (!file.command->gpus_used.empty()) return ArrangedFor(visible, file.command->gpus_used);
  visible = IdleFirst(visible, needed);
  visible.resize(needed);
  return visible;
}

// As in its probes: srun starts its own tasks, and any other command runs once on each node.
Command OnCluster(Command command, const Cluster& cluster, int64_t nodes) {
  command.environment.merge(InterfaceEnvironment(cluster.launcher()));
  if (IsSrun(command.arguments)) return command;
  const Host& first = cluster.hosts().front();
  command.environment.merge(MeetingEnvironment(first.address, first.free_port));
  // srun would overwrite these with its own.
  std::vector<std::string> own{"env"};
  for (const auto& [name, value] : OwnRanksEnvironment(command, cluster.launcher()))
    own.push_back(fmt::format("{}={}", name, value));
  if (own.size() > 1) command.arguments.insert(command.arguments.begin(), own.begin(), own.end());
  return OnEachHost(cluster.launcher(), cluster.Names(nodes), WithNodeRank(command));
}

// What a real run writes must last.
fs::path LastingScratch(const fs::path& directory, bool dry_run) {
  std::string name = directory / "autotune-run-XXXXXX";
  if (dry_run) return name;
  if (mkdtemp(name.data()) == nullptr) {
    throw InputError(fmt::format("cannot make {}: {}", name, std::strerror(errno)));
  }
  Print(stderr, fmt::format("{{scratch}} is {}, which is kept\n", name));
  return name;
}

// The switches only make the training faster, so it goes on without them if it must.
void AddHook(const fs::path& store, Command& command) {
  try {
    AddHookToPath(LastingHook(store / "hooks"), command.environment);
  } catch (const std::exception& error) {
    command.environment.erase(kSwitchesVariable);
    Warn({"switch_dropped",
          fmt::format("The switches are left out, since their files cannot be written ({}). Set "
                      "XDG_STATE_HOME to a folder that can.",
                      error.what())});
  }
}

}  // namespace

int RunRun(const Options& options) {
  TunedFile file = OpenTunedFile(options);
  if (!file.command) {
    throw InputError(
        "this file was not tuned on a command of yours, so there is none to run; `autotune "
        "export` gives its settings in other tools' words");
  }
  CommandOptions recorded = ReadCommandOptions(options, file);
  recorded.sandbox.allows_writes = true;  // This is the real training.
  file.command = recorded.command;
  const fs::path& directory = file.command->directory;
  RequireDirectory(file);
  const std::string allocator = Text(file.config, knob::kAllocator);
  if (!allocator.empty() && std::ranges::count(InstalledAllocators(), allocator) == 0 &&
      allocator != Text(file.command->today, knob::kAllocator)) {
    throw InputError("allocator=" + allocator + " is not installed here; edit it in the file");
  }
  for (const std::string& name : MissingSecrets(file.record.workload.command)) {
    Warn({"secret_missing", name + " was given to the tune, is not in the file, and is not set."});
  }
  const CommonOptions common = WithTunedCluster(ReadCommonOptions(options), file.record.hardware,
                                                file.config, options.Text("file").value_or(""));
  const std::shared_ptr<Cluster> cluster = FindCluster({common, recorded});
  const std::vector<Gpu> visible = HardwareOf(cluster).gpus;
  const std::vector<Gpu> gpus = GpusToRunOn(file, visible);
  RequireProgram(TunedCommand(file, gpus, "/"));

  const bool dry_run = options.Flag("dry_run");
  // Other hosts have GPUs of their own, which the launcher grants.
  Command command = TunedCommand(file, cluster ? std::vector<Gpu>() : gpus,
                                 NeedsScratch(file) ? LastingScratch(directory, dry_run) : "");
  if (gpus.empty() && !visible.empty()) {
    Warn({"no_gpu",
          "It was tuned on the CPU, so the GPUs here are hidden from it. Tune again to use them."});
    command.environment["CUDA_VISIBLE_DEVICES"] = "";
  }
  command.arguments.insert(command.arguments.end(), options.words.begin(), options.words.end());
  if (command.environment.contains(kSwitchesVariable)) AddHook(common.store_folder, command);
  const Secrets secrets({});
  const std::string typed = ShellLine(command);
  if (cluster) command = OnCluster(command, *cluster, Count(file.config, knob::kNodes));
  const std::string line =
      (directory != fs::current_path() ? ShellWords({"cd", directory}) + " && " : "") +
      ShellLine(command) + '\n';
  Print(dry_run ? stdout : stderr,
        secrets.Hide(dry_run || !cluster
                         ? line
                         : fmt::format("on {}: {}\n",
                                       Plural(Count(file.config, knob::kNodes), "node"), typed)));
  if (dry_run) return kExitDone;
  // The training takes this process's place, so signals and the exit status are its own.
  Execute(command);
  throw InputError(
      fmt::format("cannot start {}: {}", command.arguments.front(), std::strerror(errno)));
}

}  // namespace autotune
