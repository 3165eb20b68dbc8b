#pragma once

#include <sys/types.h>

#include <string_view>
#include <vector>

#include "probes/process/descendants.h"

namespace autotune {

// A field such as "VmRSS:  1024 kB" of a file in /proc, in bytes; 0 if it is not there.
double ProcBytes(std::string_view text, std::string_view field);

// The host memory of a process tree, with shared pages counted once.
class MemoryWatch {
 public:
  explicit MemoryWatch(pid_t root) : descendants_(root) {}

  // Takes another look and returns the peak so far. `now` is in seconds, on any steady clock.
  double Update(double now);

 private:
  Descendants descendants_;
  std::vector<pid_t> pids_;
  double next_listing_ = 0;
  double peak_ = 0;
};

}  // namespace autotune
