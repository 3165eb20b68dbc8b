#include "probes/cluster/agent.h"

#include <sys/utsname.h>

#include <cstdlib>
#include <thread>

#include "probes/cluster/launcher.h"
#include "probes/cluster/link.h"
#include "probes/cluster/messages.h"
#include "probes/command/sandbox.h"
#include "probes/local_ranks.h"
#include "probes/sockets.h"

namespace autotune {
namespace {

bool IsWanted(const Link& link) {
  return !link.closed() && link.silent_seconds() < kSilenceSeconds;
}

// Null once autotune has gone.
nlohmann::json NextMessage(Link& link) {
  while (true) {
    const std::vector<nlohmann::json> messages = link.Receive();
    if (!messages.empty()) return messages.front();
    if (!IsWanted(link)) return nullptr;
    std::this_thread::sleep_for(kTick);
  }
}

Hello Introduce(const Link& link, const ScratchFolder& scratch) {
  Hardware hardware;
  DetectGpus(hardware);
  utsname system{};
  uname(&system);
  Place place{scratch.path(), hardware.gpus, Environment("SLURMD_NODENAME")};
  if (place.host.empty()) place.host = system.nodename;
  const std::string chosen = Environment(kInterfaceVariable);
  place.address = chosen.empty() ? link.own_end().address : AddressOfInterface(chosen);
  place.interface = InterfaceOf(place.address);
  place.master_port = OwnEndOf(FileDescriptor(ListenOn(place.address, 0)).get()).port;
  const TaskNumber task = OwnTask();
  return {task.index, task.count, place};
}

void Shelter(Orders& orders, const ScratchFolder& scratch) {
  for (Command& command : orders.commands) {
    if (command.directory.empty()) command.directory = std::filesystem::current_path();
    if (!orders.sandbox) continue;
    const Sandbox sandbox(command, *orders.sandbox);
    if (!sandbox.problem().empty())
      throw std::runtime_error("there is no sandbox: " + sandbox.problem());
    command = sandbox.Around(command, scratch.path());
  }
}

void Relay(Orders orders, const ScratchFolder& scratch, Link& link) {
  constexpr double kBetweenReports = 0.1;  // Where there is nothing to tell but the memory.
  constexpr size_t kMostLogAtOnce = 1 << 16;
  Shelter(orders, scratch);
  const Stopwatch clock;
  LocalRanks ranks(orders, scratch.path());
  size_t log_offset = 0;
  size_t endings = 0;
  Stopwatch last_report;
  for (link.Receive(); IsWanted(link); link.Receive()) {
    std::this_thread::sleep_for(kTick);
    News news = ranks.Look(clock.Seconds());
    if (news.events.empty() && news.lines.empty() && news.endings.size() == endings &&
        last_report.Seconds() < kBetweenReports) {
      continue;
    }
    for (nlohmann::json& event : news.events) {
      if (event.is_discarded()) event = nullptr;  // As malformed, but it can be sent.
    }
    link.Send(
        {{"news", news}, {"log", ReadTail(scratch.path() / kLogName, kMostLogAtOnce, log_offset)}});
    endings = news.endings.size();
    last_report = {};
  }
}

}  // namespace

void RunAgent() {
  Link link = Dial(Environment(kInvitationVariable));
  unsetenv(kInvitationVariable);
  try {
    const ScratchFolder scratch;
    link.Send({{"hello", Introduce(link, scratch)}, {"release", kRelease}});
    const nlohmann::json message = NextMessage(link);
    if (message.contains("orders")) Relay(message["orders"], scratch, link);
    if (message.contains("questions"))
      link.Send({{"host", DescribeThisHost(message["questions"])}});
  } catch (const std::exception& error) {
    link.Send({{"error", error.what()}});
  }
  NextMessage(link);
}

}  // namespace autotune
