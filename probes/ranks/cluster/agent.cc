#include "probes/ranks/cluster/agent.h"

#include <sys/utsname.h>
#include <nlohmann/json.hpp>

#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "base/environment.h"
#include "base/file_descriptor.h"
#include "base/read_file.h"
#include "base/scratch_folder.h"
#include "base/stopwatch.h"
#include "probes/ranks/cluster/host.h"
#include "probes/ranks/cluster/launcher.h"
#include "probes/ranks/cluster/link.h"
#include "probes/ranks/cluster/messages.h"
#include "probes/ranks/local/local_ranks.h"
#include "probes/ranks/local/ranks.h"
#include "probes/system/hardware/gpus.h"
#include "probes/system/hardware/hardware.h"
#include "probes/system/network.h"
#include "probes/system/process/process_tree.h"
#include "probes/system/sandbox/sandbox.h"
#include "probes/system/sockets.h"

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
  Placement place{scratch.path(), hardware.gpus, Environment("SLURMD_NODENAME")};
  if (place.host.empty()) place.host = system.nodename;
  const std::string chosen = Environment(kInterfaceVariable);
  place.address = chosen.empty() ? link.own_end().address : AddressOfInterface(chosen);
  place.interface = InterfaceOf(place.address);
  place.master_port = OwnEndOf(FileDescriptor(ListenOn(place.address, 0)).get()).port;
  const TaskNumber task = OwnTask();
  return {task.index, task.count, place};
}

void WrapInSandbox(LaunchSpec& spec, const ScratchFolder& scratch) {
  for (Command& command : spec.commands) {
    if (command.directory.empty()) command.directory = std::filesystem::current_path();
    if (!spec.sandbox) continue;
    const Sandbox sandbox(command, spec.sandbox->kept);
    if (!sandbox.problem().empty())
      throw std::runtime_error("there is no sandbox: " + sandbox.problem());
    command = sandbox.Around(command, scratch.path(), spec.sandbox->group);
  }
}

void Relay(LaunchSpec spec, const ScratchFolder& scratch, Link& link) {
  constexpr double kBetweenReports = 0.1;  // Where there is nothing to tell but the memory.
  constexpr size_t kMostLogAtOnce = 1 << 16;
  WrapInSandbox(spec, scratch);
  const Stopwatch clock;
  LocalRanks ranks(spec, scratch.path());
  size_t log_offset = 0;
  size_t exits = 0;
  Stopwatch last_report;
  while (IsWanted(link)) {
    for (const nlohmann::json& message : link.Receive()) ranks.Send(message.at("line"));
    std::this_thread::sleep_for(kTick);
    RankStatus status = ranks.Poll(clock.Seconds());
    if (status.events.empty() && status.lines.empty() && status.exits.size() == exits &&
        last_report.Seconds() < kBetweenReports) {
      continue;
    }
    for (nlohmann::json& event : status.events) {
      if (event.is_discarded()) event = nullptr;  // As malformed, but it can be sent.
    }
    link.Send({{"status", status},
               {"log", ReadTail(scratch.path() / kLogName, kMostLogAtOnce, log_offset)}});
    exits = status.exits.size();
    last_report = {};
  }
}

}  // namespace

void RunAgent() {
  Link link = ConnectToParent(Environment(kInvitationVariable));
  unsetenv(kInvitationVariable);
  try {
    const ScratchFolder scratch;
    link.Send({{"hello", Introduce(link, scratch)}, {"release", kRelease}});
    const nlohmann::json message = NextMessage(link);
    if (message.contains("launch")) Relay(message["launch"], scratch, link);
    if (message.contains("questions"))
      link.Send({{"host", DescribeThisHost(message["questions"])}});
  } catch (const std::exception& error) {
    link.Send({{"error", error.what()}});
  }
  NextMessage(link);
}

}  // namespace autotune
