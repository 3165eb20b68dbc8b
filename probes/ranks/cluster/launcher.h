#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/environment.h"
#include "probes/system/process/process_tree.h"

namespace autotune {

// How the cluster's own programs start something on other hosts.
struct Launcher {
  enum Kind : uint8_t { kSlurm, kMpi };

  Kind kind = kMpi;
  std::string interface;                // "" unless the user named one.
  std::map<std::string, int64_t> gpus;  // By host, how many Slurm has granted to the job.

  const char* name() const { return kind == kSlurm ? "slurm" : "mpi"; }
  const char* program() const { return kind == kSlurm ? "srun" : "mpirun"; }
};

// One task on each host, numbered in this order, with all of the host that was granted and the
// environment as it is here.
Command OnEachHost(const Launcher& launcher, const std::vector<std::string>& hosts,
                   const Command& task);

// Within a task.
struct TaskNumber {
  int64_t index = 0;
  int64_t count = 1;
};
TaskNumber OwnTask();

// The nodes of the Slurm allocation around this process; none outside one. Throws InputError.
std::vector<std::string> SlurmHosts();

// How many GPUs that allocation has on each of its nodes that has any. Throws InputError.
std::map<std::string, int64_t> SlurmGpus();

// The same from the output of `scontrol show job --details`, by lists of nodes such as "gpu[1-4]".
std::map<std::string, int64_t> ParseSlurmGpus(const std::string& details);

// A command of the user's that starts its own tasks.
bool IsSrun(const std::vector<std::string>& arguments);

struct SrunLine {
  std::vector<std::string> launcher;  // With its options.
  std::vector<std::string> program;
};

// Throws InputError for a line that starts no program, or several.
SrunLine SplitSrun(const std::vector<std::string>& arguments);

// What tells a command that runs once on each node where the others are. torchrun reads the
// variables that start with PET_, and PyTorch and Lightning the others.
EnvironmentChanges MeetingEnvironment(const std::string& master_address, int64_t master_port);
inline constexpr std::array kNodeRankVariables{"NODE_RANK", "PET_NODE_RANK"};
// The task with those set from its own number.
Command WithNodeRank(Command task);

// Keeps Gloo and NCCL on the interface that the user named.
EnvironmentChanges InterfaceEnvironment(const Launcher& launcher);

}  // namespace autotune
