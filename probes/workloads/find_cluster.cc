#include "probes/workloads/find_cluster.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/environment.h"
#include "base/given.h"
#include "base/humanize.h"
#include "base/names.h"
#include "base/paths.h"
#include "base/strings.h"
#include "probes/ranks/cluster/host.h"
#include "probes/ranks/cluster/launcher.h"
#include "probes/ranks/running_workload.h"
#include "probes/system/installation.h"
#include "probes/system/process/interrupt.h"
#include "probes/system/process/process_tree.h"
#include "probes/workloads/command/command_options.h"
#include "probes/workloads/command/user_command.h"
#include "probes/workloads/common/host_problems.h"
#include "probes/workloads/model/model_options.h"
#include "probes/workloads/table/table_workload.h"
#include "search/domain/knob_names.h"
#include "search/space/knob_options.h"

namespace autotune {
namespace {

using HostNames = std::vector<std::string>;

HostNames ParseHosts(const std::string& text) {
  HostNames names;
  for (const std::string& name : Split(text, ',')) {
    const bool plain = std::ranges::all_of(name, [](unsigned char c) {
      return std::isalnum(c) != 0 ||
             std::string_view("._-@").find(static_cast<char>(c)) != std::string_view::npos;
    });
    if (name.empty() || name.starts_with('-') || !plain) {
      throw InputError("expected names of hosts with commas between, and no slots, not '" + name +
                       "'");
    }
    if (std::ranges::count(names, name) > 0) throw InputError(name + " is listed twice");
    names.push_back(name);
  }
  return names;
}

// The counts of nodes that flags and placeholders name. 0 where they name none.
struct NodesAsked {
  int64_t least = 0;
  int64_t most = 0;
};

NodesAsked NodesAskedFor(const KnobOptions& knobs, const UserCommand* command) {
  NodesAsked asked;
  if (const ChoicesByKnob named = knobs.Named(); named.contains(knob::kNodes)) {
    const auto [least, most] = std::ranges::minmax(named.at(knob::kNodes).values);
    asked = {std::get<int64_t>(least), std::get<int64_t>(most)};
  }
  if (command != nullptr && asked.most == 0) asked.most = command->NodesToday().value_or(0);
  return asked;
}

bool InAllocation() { return !Environment("SLURM_JOB_NODELIST").empty(); }

bool NeedsCluster(const ClusterOptions& options, const UserCommand* command,
                  const NodesAsked& asked) {
  if (asked.most > 1 || options.hosts || (command != nullptr && IsSrun(command->arguments)))
    return true;
  if (!InAllocation()) return options.launcher && asked.most == 0;
  // salloc may leave its shell on a login node, which is no place to time anything.
  if (Environment("SLURMD_NODENAME").empty()) return true;
  return asked.most == 0 && ParseNumber(Environment("SLURM_JOB_NUM_NODES")) > 1 &&
         (command == nullptr || command->Mentions(knob::kNodes));
}

// Unless it is srun, the command runs once on each node.
void RequireFitForCluster(const UserCommand& command) {
  const std::vector<std::string>& words = command.arguments;
  for (size_t i = 0; i + 1 < words.size(); ++i) {
    const bool per_node = CanonicalName(words[i]).starts_with("__nproc_per_node");
    if (per_node && command.Mentions(knob::kNodes) &&
        std::ranges::any_of(std::array{"{replicas}", "{replicas="}, [&](const char* whole) {
          return words[i].find(whole) != std::string::npos || words[i + 1].starts_with(whole);
        })) {
      throw InputError(
          "{replicas} counts those of all nodes; give --nproc-per-node {replicas/nodes}");
    }
  }
  if (IsSrun(words)) {
    SplitSrun(words);
    return;
  }
  for (const std::string& word : words) {
    const std::string program = std::filesystem::path(Split(word, ' ').front()).filename();
    if (program != "srun" && program != "mpirun" && program != "mpiexec") continue;
    throw InputError(fmt::format(
        "autotune starts the command once on each node, so {} would multiply its ranks. "
        "Begin the command with srun or torchrun",
        program));
  }
}

Launcher ChooseLauncher(const ClusterOptions& options, const UserCommand* command) {
  const bool own_srun = command != nullptr && IsSrun(command->arguments);
  const bool is_slurm =
      options.launcher ? options.launcher->value == Launcher::kSlurm : !options.hosts;
  if (is_slurm) {
    Refuse(options.hosts, "it is for MPI; Slurm's hosts are those of the allocation");
  } else if (own_srun) {
    constexpr const char* kNeedless = "the command's own srun chooses the hosts";
    Refuse(options.launcher, kNeedless);
    Refuse(options.hosts, kNeedless);
  }
  if (!options.hosts && !InAllocation()) {
    throw InputError(own_srun ? "a command that begins with srun is tuned inside salloc or sbatch, "
                                "so that its probes need not queue"
                              : "several nodes need a Slurm allocation (run this inside salloc or "
                                "sbatch), or --hosts a,b for MPI");
  }
  const Launcher launcher{is_slurm ? Launcher::kSlurm : Launcher::kMpi, options.interface,
                          is_slurm ? SlurmGpus() : std::map<std::string, int64_t>()};
  constexpr double kAnswerSeconds = 60;
  const Captured version = Capture({{launcher.program(), "--version"}}, kAnswerSeconds);
  const bool known = is_slurm || version.output.find("Open") != std::string::npos;
  if (version.succeeded && known) return launcher;
  throw InputError(fmt::format("--launcher {} needs {} on the PATH: {}", launcher.name(),
                               is_slurm ? "srun" : "Open MPI's mpirun",
                               Split(version.output, '\n').front()));
}

// What a workload asks of each host.
struct ClusterNeeds {
  HostQuestions questions;
  const UserCommand* command = nullptr;  // It is set if the user's command starts the ranks.
};

void RequireOnEachHost(const std::filesystem::path& path, HostQuestions& questions) {
  if (std::error_code absent; std::filesystem::exists(path, absent)) {
    questions.paths.push_back(std::filesystem::absolute(path).lexically_normal());
  }
}

// It gives nothing for a workload that runs on no host.
struct NeedsFinder {
  const CommonOptions& common;

  std::optional<ClusterNeeds> operator()(const TableOptions& /*table*/) const {
    return std::nullopt;
  }

  std::optional<ClusterNeeds> operator()(const ModelOptions& model) const {
    HostQuestions questions{.worker = true};
    for (const ModelOptions::Typed& path : {model.file, model.data}) {
      if (path) RequireOnEachHost(path->value, questions);
    }
    return ClusterNeeds{questions};
  }

  std::optional<ClusterNeeds> operator()(const CommandOptions& options) const {
    const UserCommand& command = options.command;
    HostQuestions questions = options.compared_model ? (*this)(*options.compared_model)->questions
                                                     : HostQuestions{.worker = common.needs_worker};
    RequireOnEachHost(command.directory, questions);
    // A folder that it names may be one that it writes to, so only files count.
    for (const std::string& word : command.arguments) {
      const std::filesystem::path path = command.directory / PathIn(word);
      if (std::error_code absent; std::filesystem::is_regular_file(path, absent))
        RequireOnEachHost(path, questions);
    }
    if (!options.sandbox.allows_writes && !common.is_dry_run)
      questions.sandbox_in = command.directory;
    return ClusterNeeds{questions, &command};
  }
};

}  // namespace

std::shared_ptr<Cluster> FindCluster(const JobOptions& job) {
  const std::optional<ClusterNeeds> needs = std::visit(NeedsFinder{job.common}, job.workload);
  if (!needs) return nullptr;
  const UserCommand* command = needs->command;
  const ClusterOptions& options = job.common.cluster;
  const NodesAsked asked = NodesAskedFor(job.common.knobs, command);
  if (!NeedsCluster(options, command, asked)) return nullptr;
  if (command != nullptr) RequireFitForCluster(*command);

  HostNames names = options.hosts ? WithOrigin(*options.hosts, ParseHosts) : HostNames();
  const Launcher launcher = ChooseLauncher(options, command);
  if (!options.hosts) names = SlurmHosts();
  if (asked.most > std::ssize(names)) {
    throw HostsMissing(fmt::format("{} were asked for, and {} has only {}",
                                   Plural(asked.most, "node"),
                                   options.hosts ? "--hosts" : "the allocation", names.size()));
  }

  auto cluster = std::make_shared<Cluster>(
      launcher, names, needs->questions,
      job.common.host.startup_seconds.value_or(ProbeLimits().startup_seconds));
  if (std::ssize(cluster->hosts()) < std::max<int64_t>(1, asked.least)) {
    if (Interrupted()) throw InterruptedError();
    throw HostsMissing(fmt::format("too few hosts answer; each needs {} and a route to {}. {}",
                                   OwnProgram().string(), cluster->address(),
                                   LossFinding(cluster->losses().front()).message));
  }
  std::string problem = ProblemOf(*cluster, &Host::problem);
  if (problem.empty() && command == nullptr) problem = ProblemOf(*cluster, &Host::worker_problem);
  if (!problem.empty()) throw InputError(problem);
  return cluster;
}

CommonOptions WithTunedCluster(CommonOptions options, const HardwareRecord& hardware,
                               const Config& config, const std::string& origin) {
  if (config.contains(knob::kNodes)) {
    options.knobs.listed[knob::kNodes] = {{config.at(knob::kNodes)}};
    options.knobs.origins.try_emplace(knob::kNodes, origin);
  }
  if (!hardware.cluster) return options;
  if (options.cluster.interface.empty()) options.cluster.interface = hardware.cluster->interface;
  if (hardware.cluster->launcher == "mpi" && !options.cluster.hosts && !InAllocation()) {
    HostNames names;
    for (const HostRecord& host : hardware.cluster->hosts) names.push_back(host.name);
    options.cluster.hosts = {fmt::format("{}", fmt::join(names, ",")), origin};
  }
  return options;
}

}  // namespace autotune
