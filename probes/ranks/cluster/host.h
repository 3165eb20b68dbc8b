#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "probes/system/hardware/gpus.h"
#include "probes/system/hardware/hardware.h"

namespace autotune {

// What a job needs to know of each host, beyond its hardware.
struct HostQuestions {
  bool worker = false;
  std::vector<std::string> paths;  // That must be there.
  std::string sandbox_in;          // A folder in which to try one; "" for none.
};

struct Host {
  std::string name;  // As the launcher knows it.
  std::string address;
  int64_t free_port = 0;
  Hardware hardware;
  std::vector<GpuHealth> gpu_health;
  std::vector<std::string> allocators;
  double shared_memory_bytes = 0;  // Free.

  std::string torch;    // The worker's.
  std::string sandbox;  // The line that describes it.

  // Each is "" where there is none.
  std::string problem;  // With the paths, or with the agent itself.
  std::string worker_problem;
  std::string cuda_problem;  // The worker's.
  std::string sandbox_problem;
};

// All but the first three fields.
Host DescribeThisHost(const HostQuestions& questions);

// What all of them have.
Hardware Weakest(const std::vector<Host>& hosts);

// Each way in which they differ, as in "CPUs: 8 on a, b; 4 on c".
std::vector<std::string> Differences(const std::vector<Host>& hosts);

}  // namespace autotune
