#include "probes/ranks/cluster/remote_ranks.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <thread>
#include <utility>

#include "base/humanize.h"
#include "probes/ranks/cluster/messages.h"

namespace autotune {
namespace {

// The agent takes the program's place, and starts it in the sandbox.
Command AgentsOfSrun(Command srun, const Cluster& cluster, const Command& agent) {
  // The job's own log files are not a probe's to write.
  srun.arguments.insert(srun.arguments.end(), {"--output=all", "--error=all"});
  std::vector<std::string> lost;
  for (const Cluster::Loss& loss : cluster.losses()) lost.push_back(loss.name);
  if (!lost.empty()) srun.arguments.push_back(fmt::format("--exclude={}", fmt::join(lost, ",")));
  srun.arguments.insert(srun.arguments.end(), agent.arguments.begin(), agent.arguments.end());
  srun.environment.insert(agent.environment.begin(), agent.environment.end());
  return srun;
}

}  // namespace

RemoteRanks::RemoteRanks(const Cluster& cluster, int64_t nodes,
                         const std::optional<Command>& users_launcher, MakeLaunchSpec spec,
                         const std::filesystem::path& scratch)
    : cluster_(cluster),
      names_(cluster.Names(users_launcher ? 0 : nodes)),
      make_spec_(std::move(spec)),
      log_(open((scratch / kLogName).c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600)),
      listener_(cluster.address()),
      launcher_({users_launcher ? AgentsOfSrun(*users_launcher, cluster, cluster.Agent(listener_))
                                : OnEachHost(cluster.launcher(), names_, cluster.Agent(listener_))},
                scratch / kLogName, scratch) {}

// The launcher ends once every agent has ended its ranks, and the next probe must not meet those.
RemoteRanks::~RemoteRanks() {
  const double seconds = troubled_ || !started_ ? 1 : kSilenceSeconds;
  agents_.clear();
  for (const Stopwatch clock; launcher_.Exits().empty() && clock.Seconds() < seconds;) {
    std::this_thread::sleep_for(kTick);
  }
}

RankStatus RemoteRanks::Poll(double now) {
  for (Link& link : listener_.Accept()) agents_.push_back({std::move(link)});
  RankStatus status{.all_ended = started_};
  std::map<std::string, RankStatus> by_host;
  for (Agent& agent : agents_) {
    for (const nlohmann::json& message : agent.link.Receive()) Handle(message, agent, status);
    const RankStatus& own = agent.latest;
    RankStatus& host = by_host[agent.place.host];
    status.peak_bytes = std::max(status.peak_bytes, host.peak_bytes += own.peak_bytes);
    status.present_bytes = std::max(status.present_bytes, host.present_bytes += own.present_bytes);
    status.inherited_bytes =
        std::max(status.inherited_bytes, host.inherited_bytes += own.inherited_bytes);
    status.output_bytes = std::max(status.output_bytes, own.output_bytes);
    if (own.writes.bytes > status.writes.bytes) status.writes = own.writes;
    status.connected += own.connected;
    status.all_ended &= own.all_ended;
    for (RankExit ending : own.exits) {
      ending.exit.command += static_cast<int>(*agent.task) * agent.commands;
      status.exits.push_back({ending.exit, agent.place.host});
    }
  }
  const auto has_spoken = [](const Agent& agent) { return agent.task.has_value(); };
  if (!started_ && std::ranges::count_if(agents_, has_spoken) == tasks_) SendLaunchSpecs();
  FindTrouble(now, status);
  troubled_ = !status.lost.empty() || !status.silent.empty();
  return status;
}

void RemoteRanks::Send(const std::string& line) {
  for (Agent& agent : agents_) agent.link.Send({{"line", line}});
}

void RemoteRanks::Handle(const nlohmann::json& message, Agent& agent, RankStatus& status) {
  if (message.contains("error")) {
    agent.error = message["error"];
  } else if (message.contains("hello")) {
    const Hello hello = message["hello"];
    agent.task = hello.task;
    agent.place = hello.place;
    if (!names_.empty()) agent.place.host = names_.at(hello.task);
    tasks_ = hello.tasks;
  } else {
    agent.latest = message.at("status");
    WriteAll(log_.get(), message.at("log").get<std::string>());
    for (nlohmann::json& event : agent.latest.events) {
      if (event.is_object()) event["host"] = agent.place.host;
      status.events.push_back(std::move(event));
    }
    std::ranges::move(agent.latest.lines, std::back_inserter(status.lines));
  }
}

void RemoteRanks::SendLaunchSpecs() {
  started_ = true;
  std::erase_if(agents_, [](const Agent& agent) { return !agent.task; });
  const Placement master = std::ranges::min_element(agents_, {}, &Agent::task)->place;
  for (Agent& agent : agents_) {
    agent.place.node = *agent.task;
    agent.place.master_address = master.address;
    agent.place.master_port = master.master_port;
    const LaunchSpec spec = make_spec_(agent.place);
    agent.commands = static_cast<int>(spec.commands.size());
    agent.link.Send({{"launch", spec}});
  }
}

void RemoteRanks::FindTrouble(double now, RankStatus& status) {
  constexpr double kSuspectSeconds = 2;
  for (const Agent& agent : agents_) {
    const double silent = agent.link.silent_seconds();
    if (!agent.error.empty()) {
      status.lost = fmt::format("on {}, {}", agent.name(), agent.error);
    } else if (agent.link.closed()) {
      status.lost = fmt::format("the connection to {} broke", agent.name());
    } else if (silent > kSuspectSeconds) {
      (silent > kSilenceSeconds ? status.lost : status.silent) =
          fmt::format("{} has been silent for {}", agent.name(), FormatSeconds(silent));
    }
    if (!status.lost.empty()) return;
  }
  if (!launcher_.Exits().empty()) {
    status.lost = "the launcher " + launcher_.Exits().front().Describe();
  } else if (!started_) {
    (now > cluster_.patience_seconds() ? status.lost : status.silent) =
        "the launcher had not reached every host after " + FormatSeconds(now);
  }
}

}  // namespace autotune
