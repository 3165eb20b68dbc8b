#pragma once

#include <nlohmann/json.hpp>

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "probes/system/hardware/hardware.h"
#include "probes/system/process/process_tree.h"
#include "probes/system/sandbox/write_watch.h"

namespace autotune {

// Waking for every event would take CPU time from the steps being measured.
inline constexpr std::chrono::milliseconds kTick{10};

// Where some of a probe's processes are to run.
struct Placement {
  std::filesystem::path scratch;  // A folder there that is thrown away.
  std::vector<Gpu> gpus;
  std::string host;  // "" where there is no cluster.
  int64_t node = 0;
  std::string address = "127.0.0.1";
  std::string interface = "lo";
  std::string master_address = "127.0.0.1";  // Of node 0, where this port is free.
  int64_t master_port = 0;
};

// A sandbox as another host is told of it.
struct SandboxSpec {
  std::vector<std::filesystem::path> kept;
  std::string group;  // All commands of one start have the same.
};

// What to start in one place.
struct LaunchSpec {
  std::vector<Command> commands;  // One for each rank, or one that starts them all.
  bool is_users = false;          // It may fork, and gets the hook.
  bool reads_output = false;      // Its steps are in its output, not in events.
  // On this host the commands are in the sandbox already. Another host has to make its own.
  std::optional<SandboxSpec> sandbox;
};

using MakeLaunchSpec = std::function<LaunchSpec(const Placement&)>;

struct RankExit {
  Exit exit;  // Its command counts across all places.
  std::string host;
};

struct RankStatus {
  // Since the last look.
  std::vector<nlohmann::json> events;
  std::vector<std::string> lines;
  // As things stand. Bytes are those of the fullest host.
  size_t connected = 0;
  double peak_bytes = 0;  // Since a rank last switched to another trial.
  double present_bytes = 0;
  double inherited_bytes = 0;  // Forked processes share these, and they count once.
  double output_bytes = 0;
  SandboxWrites writes;
  std::vector<RankExit> exits;
  bool all_ended = false;
  bool has_framework = true;  // False if no process is known to have imported PyTorch or Keras.
  std::string lost;           // Why a host must be given up.
  std::string silent;         // The same for one that may yet come back.
};

// The processes of one start, on this host or on several. None outlives the object.
class Ranks {
 public:
  virtual ~Ranks() = default;

  // Does not block. `now` is in seconds since the start.
  virtual RankStatus Poll(double now) = 0;

  // Sends a line of the protocol to every rank that has connected.
  virtual void Send(const std::string& line) = 0;
};

// In a scratch folder: the processes' stdout and stderr, and the files of the Python hook.
inline constexpr const char* kLogName = "log";
inline constexpr const char* kHookName = "hook";
inline constexpr const char* kUsersScratchName = "scratch";

}  // namespace autotune
