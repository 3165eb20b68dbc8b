#pragma once

#include <nlohmann/json.hpp>

#include <cstdint>
#include <optional>

#include "probes/ranks/cluster/host.h"
#include "probes/ranks/local/ranks.h"
#include "probes/system/hardware/gpus.h"
#include "probes/system/hardware/hardware.h"
#include "probes/system/process/process_tree.h"

// The library's own conversion is missing or broken in the releases that distributions have.
template <typename T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(json& to, const std::optional<T>& from) { to = from ? json(*from) : json(); }
  static void from_json(const json& from, std::optional<T>& to) {
    to = from.is_null() ? std::nullopt : std::optional(from.get<T>());
  }
};

namespace autotune {

// What autotune and an agent say to each other. Each message is an object with one of these keys:
//
//   agent -> hello, once                      autotune -> questions; or launch, and then any line
//   agent -> host, or status and log; error   autotune -> hangs up, which ends the agent

inline constexpr const char* kInvitationVariable = "AUTOTUNE_INVITATION";
inline constexpr const char* kInterfaceVariable = "AUTOTUNE_INTERFACE";
// Hosts that share no file system may have different releases at one path.
inline constexpr const char* kRelease = AUTOTUNE_VERSION;

struct Hello {
  int64_t task = 0;
  int64_t tasks = 1;
  Placement place;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Gpu, id, name, memory_bytes, free_bytes, capability, uuid)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Hardware, host, kernel, libc, cpu_model, cpus, cpus_limited_by,
                                   cores, cpu_precisions, memory_bytes, free_bytes, gpus, driver)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GpuHealth, tenants, reports_throttling, throttled_by,
                                   uncorrected_errors)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HostQuestions, worker, paths, sandbox_in)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Host, hardware, gpu_health, allocators, shared_memory_bytes,
                                   torch, problem, worker_problem, cuda_problem, sandbox_problem,
                                   sandbox)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Placement, scratch, gpus, host, address, interface, master_port)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Hello, task, tasks, place)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Command, arguments, environment, directory)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SandboxSpec, kept, group)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SandboxWrites, bytes, free_bytes, is_in_memory, largest_file)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LaunchSpec, commands, is_users, reads_output, sandbox)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Exit, command, wait_status)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RankExit, exit)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RankStatus, events, lines, connected, peak_bytes, present_bytes,
                                   inherited_bytes, output_bytes, writes, exits, all_ended)

}  // namespace autotune
