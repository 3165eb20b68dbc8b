#include "probes/system/hardware/load.h"

#include <sched.h>

#include <array>
#include <chrono>
#include <numeric>
#include <sstream>
#include <string>
#include <thread>

#include "base/read_file.h"

namespace autotune {
namespace {

struct Ticks {
  double idle = 0;
  double all = 0;
  int cpus = 0;
};

Ticks ReadTicks(const cpu_set_t& allowed) {
  Ticks ticks;
  std::istringstream lines(ReadIfPresent("/proc/stat"));
  for (std::string line; std::getline(lines, line) && line.starts_with("cpu");) {
    std::istringstream fields(line.substr(3));
    int cpu = 0;
    std::array<double, 7>
        spent{};  // User, nice, system, idle, waiting for I/O, and two of interrupts.
    if (line[3] == ' ' || !(fields >> cpu) || cpu >= CPU_SETSIZE || !CPU_ISSET(cpu, &allowed))
      continue;
    for (double& count : spent) fields >> count;
    ticks.idle += spent[3] + spent[4];
    ticks.all += std::accumulate(spent.begin(), spent.end(), 0.0);
    ++ticks.cpus;
  }
  return ticks;
}

}  // namespace

std::optional<double> IdleCpus() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof(allowed), &allowed) != 0) return std::nullopt;
  const Ticks before = ReadTicks(allowed);
  std::this_thread::sleep_for(std::chrono::milliseconds(250));
  const Ticks after = ReadTicks(allowed);
  if (after.all <= before.all) return std::nullopt;
  return after.cpus * (after.idle - before.idle) / (after.all - before.all);
}

}  // namespace autotune
