#include "tuner/job/cluster_options.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

#include "base/humanize.h"
#include "base/names.h"
#include "base/paths.h"
#include "base/strings.h"
#include "probes/ranks/running_workload.h"
#include "probes/system/installation.h"
#include "probes/system/process/interrupt.h"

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

NodesAsked NodesAskedFor(const Options& options, const UserCommand* command) {
  NodesAsked asked;
  if (const std::optional<Choices> listed = options.Knob("nodes")) {
    const auto [least, most] = std::ranges::minmax(listed->values);
    asked = {std::get<int64_t>(least), std::get<int64_t>(most)};
  }
  if (command != nullptr && asked.most == 0) asked.most = command->NodesToday().value_or(0);
  return asked;
}

bool InAllocation() { return !Environment("SLURM_JOB_NODELIST").empty(); }

bool NeedsCluster(const Options& options, const UserCommand* command, const NodesAsked& asked) {
  if (asked.most > 1 || options.Has("hosts") || (command != nullptr && IsSrun(command->arguments)))
    return true;
  if (!InAllocation()) return options.Has("launcher") && asked.most == 0;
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

Launcher ChooseLauncher(const Options& options, const UserCommand* command) {
  const bool own_srun = command != nullptr && IsSrun(command->arguments);
  const std::string name =
      options.OneOf("launcher", {"slurm", "mpi"}).value_or(options.Has("hosts") ? "mpi" : "slurm");
  if (own_srun && name == "mpi")
    options.Refuse({"launcher", "hosts"}, "the command's own srun chooses the hosts");
  if (name == "slurm")
    options.Refuse({"hosts"}, "it is for MPI; Slurm's hosts are those of the allocation");
  if (!options.Has("hosts") && !InAllocation()) {
    throw InputError(own_srun ? "a command that begins with srun is tuned inside salloc or sbatch, "
                                "so that its probes need not queue"
                              : "several nodes need a Slurm allocation (run this inside salloc or "
                                "sbatch), or --hosts a,b for MPI");
  }
  const Launcher launcher{name == "slurm" ? Launcher::kSlurm : Launcher::kMpi,
                          options.Text("interface").value_or("")};
  constexpr double kAnswerSeconds = 60;
  const Captured version = Capture({{launcher.program(), "--version"}}, kAnswerSeconds);
  const bool known = name == "slurm" || version.output.find("Open") != std::string::npos;
  if (version.succeeded && known) return launcher;
  throw InputError(fmt::format("--launcher {} needs {} on the PATH: {}", name,
                               name == "slurm" ? "srun" : "Open MPI's mpirun",
                               Split(version.output, '\n').front()));
}

HostQuestions QuestionsFor(const Options& options, const UserCommand* command) {
  HostQuestions questions{.worker = command == nullptr || options.subcommand == "check" ||
                                    options.Has("compare_model")};
  std::vector<std::filesystem::path> paths;
  for (const char* name : {"model_file", "data"}) {
    if (const auto path = options.Text(name)) paths.push_back(std::filesystem::absolute(*path));
  }
  if (command != nullptr) {
    paths.push_back(command->directory);
    // A folder that it names may be one that it writes to.
    for (const std::string& word : command->arguments) {
      const std::filesystem::path path = command->directory / PathIn(word);
      if (std::error_code absent; std::filesystem::is_regular_file(path, absent))
        paths.push_back(path);
    }
    if (options.subcommand != "run" && !options.Flag("allow_writes") && !options.Flag("dry_run")) {
      questions.sandbox_in = command->directory;
    }
  }
  for (const std::filesystem::path& path : paths) {
    if (std::error_code absent; std::filesystem::exists(path, absent))
      questions.paths.push_back(path.lexically_normal());
  }
  return questions;
}

}  // namespace

std::shared_ptr<Cluster> FindCluster(const Options& options, const UserCommand* command) {
  const NodesAsked asked = NodesAskedFor(options, command);
  if (!NeedsCluster(options, command, asked)) return nullptr;
  if (command != nullptr) RequireFitForCluster(*command);
  const std::optional<HostNames> listed = options.Parsed("hosts", ParseHosts);
  const Launcher launcher = ChooseLauncher(options, command);
  const HostNames names = listed ? *listed : SlurmHosts();
  if (asked.most > std::ssize(names)) {
    throw HostsMissing(fmt::format("{} were asked for, and {} has only {}",
                                   Plural(asked.most, "node"),
                                   listed ? "--hosts" : "the allocation", names.size()));
  }
  auto cluster = std::make_shared<Cluster>(
      launcher, names, QuestionsFor(options, command),
      options.Seconds("startup_timeout").value_or(ProbeLimits().startup_seconds));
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

Options WithTunedCluster(Options options, const Json& hardware, const Config& config) {
  const std::string origin = options.Text("file").value_or("");
  const Json cluster = hardware.value("cluster", Json::object());
  Options recorded;
  if (config.contains(knob::kNodes))
    recorded.Add("set", {"nodes=" + Text(config, knob::kNodes), origin});
  if (cluster.contains("interface"))
    recorded.Add("interface", {cluster.value("interface", ""), origin});
  if (cluster.value("launcher", "") == "mpi" && !InAllocation()) {
    HostNames names;
    for (const Json& host : cluster.value("hosts", Json::array()))
      names.push_back(host.value("name", ""));
    recorded.Add("hosts", {fmt::format("{}", fmt::join(names, ",")), origin});
  }
  options.FillFrom(recorded);
  return options;
}

Json ToJson(const Cluster& cluster) {
  Json json = {{"launcher", cluster.launcher().name()}};
  if (!cluster.launcher().interface.empty()) json["interface"] = cluster.launcher().interface;
  for (const Host& host : cluster.hosts()) {
    Json own = {{"name", host.name}};
    own.update(ToJson(host.hardware));
    if (!host.torch.empty()) own["versions"]["torch"] = host.torch;
    json["hosts"].push_back(own);
  }
  return json;
}

Finding LossFinding(const Cluster::Loss& loss) {
  return {"host_lost", fmt::format("{} is left out: {}", loss.name, loss.cause)};
}

std::string ProblemOf(const Cluster& cluster, std::string Host::* kind) {
  for (const Host& host : cluster.hosts()) {
    if (!(host.*kind).empty()) return fmt::format("on {}, {}", host.name, host.*kind);
  }
  return "";
}

}  // namespace autotune
