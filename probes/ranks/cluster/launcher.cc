#include "probes/ranks/cluster/launcher.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <limits>
#include <regex>
#include <set>
#include <string_view>

#include "base/input_error.h"
#include "base/shell_words.h"
#include "base/strings.h"

namespace autotune {
namespace {

using Arguments = std::vector<std::string>;

void Extend(Arguments& arguments, const Arguments& more) {
  arguments.insert(arguments.end(), more.begin(), more.end());
}

// A step gets the job's GPUs by itself only if they were asked for by the node.
Arguments GpuArguments(const Launcher& launcher, const Arguments& hosts) {
  int64_t least = std::numeric_limits<int64_t>::max();
  for (const std::string& host : hosts) {
    least = std::min(least, launcher.gpus.contains(host) ? launcher.gpus.at(host) : 0);
  }
  if (least == 0 || !Environment("SLURM_GPUS_PER_NODE").empty()) return {};
  return {fmt::format("--gres=gpu:{}", least)};
}

Arguments HostsIn(const std::string& list) {
  constexpr double kAnswerSeconds = 30;
  const Captured answer = Capture({{"scontrol", "show", "hostnames", list}}, kAnswerSeconds);
  if (!answer.succeeded)
    throw InputError("scontrol does not name the nodes of " + list + ": " + answer.output);
  return Split(Trim(answer.output), '\n');
}

Arguments SrunArguments(const Launcher& launcher, const Arguments& hosts, const Command& task) {
  Arguments line{"env"};
  // These describe the tasks of the job's script, and would give ours only as much.
  for (const char* name :
       {"SLURM_CPUS_PER_TASK", "SRUN_CPUS_PER_TASK", "SLURM_TRES_PER_TASK", "SLURM_GPUS_PER_TASK",
        "SLURM_NTASKS_PER_GPU", "SLURM_NTASKS_PER_NODE", "SLURM_GPU_BIND", "SLURM_DISTRIBUTION",
        "SLURM_GPUS", "SLURM_GPUS_PER_SOCKET", "SLURM_CPUS_PER_GPU", "SLURM_TRES_BIND"}) {
    Extend(line, {"-u", name});
  }
  Extend(line, {"srun", "--overlap", "--whole", "--cpu-bind=none", "--mpi=none", "--export=ALL",
                "--kill-on-bad-exit", fmt::format("--nodes={}", hosts.size()),
                fmt::format("--ntasks={}", hosts.size()), "--ntasks-per-node=1",
                fmt::format("--nodelist={}", fmt::join(hosts, ",")),
                "--chdir=" + task.directory.string()});
  Extend(line, GpuArguments(launcher, hosts));
  Extend(line, task.arguments);
  return line;
}

// mpirun hands on only the variables that it is told to. These would be wrong elsewhere.
bool BelongsToThisHost(const std::string& name) {
  static const std::set<std::string> kNames{
      "_",      "CUDA_VISIBLE_DEVICES", "DISPLAY", "HOST", "HOSTNAME", "OLDPWD", "PWD", "SHLVL",
      "TMPDIR", "XDG_RUNTIME_DIR"};
  return kNames.contains(name) ||
         std::ranges::any_of(std::array{"DBUS_", "OMPI_", "PMIX_", "PRTE_", "SLURM", "SSH_"},
                             [&](const char* prefix) { return name.starts_with(prefix); });
}

Arguments MpirunArguments(const Arguments& hosts, const Command& task) {
  std::set<std::string> handed_on;
  for (const auto& [name, value] : WholeEnvironment()) {
    if (IsVariableName(name) && !BelongsToThisHost(name)) handed_on.insert(name);
  }
  for (const auto& [name, value] : task.environment) handed_on.insert(name);
  Arguments line{"mpirun", "--bind-to", "none"};
  // A list of hosts would be put in the launcher's own order.
  for (const std::string& host : hosts) {
    if (&host != &hosts.front()) line.emplace_back(":");
    Extend(line, {"-np", "1", "--host", host, "--wdir", task.directory});
    for (const std::string& name : handed_on) Extend(line, {"-x", name});
    // As one word, so that no argument can pass for mpirun's own.
    Extend(line, {"/bin/sh", "-c", "exec " + ShellWords(task.arguments)});
  }
  return line;
}

// The others take their value from the next argument, unless it follows an `=`.
bool IsSrunSwitch(const std::string& option) {
  static const std::set<std::string> kLong{"bcast",
                                           "compress",
                                           "contiguous",
                                           "disable-status",
                                           "exact",
                                           "exclusive",
                                           "external-launcher",
                                           "hold",
                                           "immediate",
                                           "kill-on-bad-exit",
                                           "label",
                                           "nice",
                                           "no-allocate",
                                           "no-kill",
                                           "overcommit",
                                           "overlap",
                                           "oversubscribe",
                                           "preserve-env",
                                           "propagate",
                                           "pty",
                                           "quiet",
                                           "quit-on-interrupt",
                                           "reboot",
                                           "resv-ports",
                                           "send-libs",
                                           "spread-job",
                                           "test-only",
                                           "unbuffered",
                                           "use-min-nodes",
                                           "verbose",
                                           "wait-for-children",
                                           "whole",
                                           "x11"};
  if (option.starts_with("--"))
    return option.find('=') != std::string::npos || kLong.contains(option.substr(2));
  // Letters may run together, and the value may follow its letter at once.
  const size_t valued = option.find_first_not_of("EHOQXZlsuv", 1);
  return valued != option.size() - 1 ||
         std::string_view("IKk").find(option[valued]) != std::string_view::npos;
}

int64_t FirstNumber(std::initializer_list<const char*> variables, int64_t otherwise) {
  for (const char* variable : variables) {
    if (const auto number = ParseNumber(Environment(variable)))
      return static_cast<int64_t>(*number);
  }
  return otherwise;
}

}  // namespace

Command OnEachHost(const Launcher& launcher, const Arguments& hosts, const Command& task) {
  if (launcher.kind == Launcher::kSlurm)
    return {SrunArguments(launcher, hosts, task), task.environment};
  Command line{MpirunArguments(hosts, task), task.environment};
  // In a container everyone is root, which mpirun refuses unless it is told twice.
  for (const char* name : {"OMPI_ALLOW_RUN_AS_ROOT", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM"}) {
    if (geteuid() == 0) line.environment[name] = "1";
  }
  if (launcher.interface.empty()) return line;
  for (const char* name : {"OMPI_MCA_oob_tcp_if_include", "PRTE_MCA_prte_if_include"}) {
    line.environment[name] = launcher.interface;
  }
  return line;
}

TaskNumber OwnTask() {
  return {FirstNumber({"OMPI_COMM_WORLD_RANK", "SLURM_PROCID"}, 0),
          FirstNumber({"OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"}, 1)};
}

Command WithNodeRank(Command task) {
  std::string script;
  for (const char* name : kNodeRankVariables) {
    script += fmt::format("export {}=${{OMPI_COMM_WORLD_RANK:-$SLURM_PROCID}}; ", name);
  }
  task.arguments.insert(task.arguments.begin(), {"/bin/sh", "-c", script + "exec \"$@\"", "sh"});
  return task;
}

Arguments SlurmHosts() {
  const std::string list = Environment("SLURM_JOB_NODELIST");
  return list.empty() ? Arguments() : HostsIn(list);
}

std::map<std::string, int64_t> ParseSlurmGpus(const std::string& details) {
  // As in "Nodes=gpu[1-2] CPU_IDs=0-7 Mem=0 GRES=gpu:a100:3(IDX:0-1,3),shard:0(0/4)".
  const std::regex of_gpus(R"([=,]gpu(:[^(,]*)?\(IDX:([0-9,-]+)\))");
  std::map<std::string, int64_t> gpus;
  for (const std::string& line : Split(details, '\n')) {
    if (!line.starts_with("Nodes=")) continue;
    const std::string nodes = Split(Split(line, ' ').front(), '=').back();
    for (std::sregex_iterator found(line.begin(), line.end(), of_gpus), end; found != end;
         ++found) {
      for (const std::string& range : Split(found->str(2), ',')) {
        const Arguments ends = Split(range, '-');
        gpus[nodes] += static_cast<int64_t>(ParseNumber(ends.back()).value_or(0) -
                                            ParseNumber(ends.front()).value_or(0) + 1);
      }
    }
  }
  return gpus;
}

std::map<std::string, int64_t> SlurmGpus() {
  constexpr double kAnswerSeconds = 30;
  const std::string job = Environment("SLURM_JOB_ID");
  if (job.empty()) return {};
  const Captured answer = Capture({{"scontrol", "show", "job", "--details", job}}, kAnswerSeconds);
  std::map<std::string, int64_t> gpus;
  for (const auto& [nodes, count] : ParseSlurmGpus(answer.output)) {
    for (const std::string& host : HostsIn(nodes)) gpus[host] = count;
  }
  return gpus;
}

bool IsSrun(const Arguments& arguments) {
  return std::filesystem::path(arguments.front()).filename() == "srun";
}

SrunLine SplitSrun(const Arguments& arguments) {
  if (std::ranges::count(arguments, ":") + std::ranges::count(arguments, "--multi-prog") > 0) {
    throw InputError("srun is to start several programs here, and autotune can time only one");
  }
  auto program = arguments.begin() + 1;
  for (bool is_value = false; program != arguments.end() && (is_value || program->starts_with('-'));
       ++program) {
    is_value = !is_value && *program != "--" && !IsSrunSwitch(*program);
  }
  if (program == arguments.end()) {
    throw InputError(
        "no program follows srun's options; write those that have a value as --option=value");
  }
  SrunLine line{{arguments.begin(), program}, {program, arguments.end()}};
  std::erase(line.launcher, "--");
  return line;
}

EnvironmentChanges MeetingEnvironment(const std::string& master_address, int64_t master_port) {
  const std::string port = std::to_string(master_port);
  return {{"MASTER_ADDR", master_address},
          {"MASTER_PORT", port},
          {"PET_MASTER_ADDR", master_address},
          {"PET_MASTER_PORT", port}};
}

EnvironmentChanges InterfaceEnvironment(const Launcher& launcher) {
  if (launcher.interface.empty()) return {};
  return {{"GLOO_SOCKET_IFNAME", launcher.interface},
          {"NCCL_SOCKET_IFNAME", "=" + launcher.interface}};
}

}  // namespace autotune
