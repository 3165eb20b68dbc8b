#include "probes/cluster/remote_ranks.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <thread>

#include "probes/cluster/messages.h"
#include "search/text.h"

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
                         const std::optional<Command>& users_launcher, MakeOrders orders,
                         const std::filesystem::path& scratch)
    : cluster_(cluster),
      names_(cluster.Names(users_launcher ? 0 : nodes)),
      orders_(std::move(orders)),
      log_(open((scratch / kLogName).c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600)),
      switchboard_(cluster.address()),
      launcher_(
          {users_launcher ? AgentsOfSrun(*users_launcher, cluster, cluster.Agent(switchboard_))
                          : OnEachHost(cluster.launcher(), names_, cluster.Agent(switchboard_))},
          scratch / kLogName, scratch) {}

// The launcher ends once every agent has ended its ranks, and the next probe must not meet those.
RemoteRanks::~RemoteRanks() {
  const double seconds = troubled_ || !started_ ? 1 : kSilenceSeconds;
  agents_.clear();
  for (const Stopwatch clock; launcher_.Exits().empty() && clock.Seconds() < seconds;) {
    std::this_thread::sleep_for(kTick);
  }
}

News RemoteRanks::Look(double now) {
  for (Link& link : switchboard_.Accept()) agents_.push_back({std::move(link)});
  News news{.all_ended = started_};
  std::map<std::string, News> by_host;
  for (Agent& agent : agents_) {
    for (const nlohmann::json& message : agent.link.Receive()) Hear(message, agent, news);
    const News& own = agent.latest;
    News& host = by_host[agent.place.host];
    news.peak_bytes = std::max(news.peak_bytes, host.peak_bytes += own.peak_bytes);
    news.present_bytes = std::max(news.present_bytes, host.present_bytes += own.present_bytes);
    news.output_bytes = std::max(news.output_bytes, own.output_bytes);
    news.connected += own.connected;
    news.all_ended &= own.all_ended;
    for (Ending ending : own.endings) {
      ending.exit.command += static_cast<int>(*agent.task) * agent.commands;
      news.endings.push_back({ending.exit, agent.place.host});
    }
  }
  const auto has_spoken = [](const Agent& agent) { return agent.task.has_value(); };
  if (!started_ && std::ranges::count_if(agents_, has_spoken) == tasks_) GiveOrders();
  FindTrouble(now, news);
  troubled_ = !news.lost.empty() || !news.silent.empty();
  return news;
}

void RemoteRanks::Hear(const nlohmann::json& message, Agent& agent, News& news) {
  if (message.contains("error")) {
    agent.error = message["error"];
  } else if (message.contains("hello")) {
    const Hello hello = message["hello"];
    agent.task = hello.task;
    agent.place = hello.place;
    if (!names_.empty()) agent.place.host = names_.at(hello.task);
    tasks_ = hello.tasks;
  } else {
    agent.latest = message.at("news");
    WriteAll(log_.get(), message.at("log").get<std::string>());
    for (nlohmann::json& event : agent.latest.events) {
      if (event.is_object()) event["host"] = agent.place.host;
      news.events.push_back(std::move(event));
    }
    std::ranges::move(agent.latest.lines, std::back_inserter(news.lines));
  }
}

void RemoteRanks::GiveOrders() {
  started_ = true;
  std::erase_if(agents_, [](const Agent& agent) { return !agent.task; });
  const Place master = std::ranges::min_element(agents_, {}, &Agent::task)->place;
  for (Agent& agent : agents_) {
    agent.place.node = *agent.task;
    agent.place.master_address = master.address;
    agent.place.master_port = master.master_port;
    const Orders orders = orders_(agent.place);
    agent.commands = static_cast<int>(orders.commands.size());
    agent.link.Send({{"orders", orders}});
  }
}

void RemoteRanks::FindTrouble(double now, News& news) {
  constexpr double kSuspectSeconds = 2;
  for (const Agent& agent : agents_) {
    const double silent = agent.link.silent_seconds();
    if (!agent.error.empty()) {
      news.lost = fmt::format("on {}, {}", agent.name(), agent.error);
    } else if (agent.link.closed()) {
      news.lost = fmt::format("the connection to {} broke", agent.name());
    } else if (silent > kSuspectSeconds) {
      (silent > kSilenceSeconds ? news.lost : news.silent) =
          fmt::format("{} has been silent for {}", agent.name(), FormatSeconds(silent));
    }
    if (!news.lost.empty()) return;
  }
  if (!launcher_.Exits().empty()) {
    news.lost = "the launcher " + launcher_.Exits().front().Describe();
  } else if (!started_) {
    (now > cluster_.patience_seconds() ? news.lost : news.silent) =
        "the launcher had not reached every host after " + FormatSeconds(now);
  }
}

}  // namespace autotune
