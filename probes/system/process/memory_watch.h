#pragma once

#include <sys/types.h>

#include <map>
#include <string_view>
#include <vector>

#include "probes/system/process/descendants.h"

namespace autotune {

// A field such as "VmRSS:  1024 kB" of a file in /proc, in bytes; 0 if it is not there.
double ProcBytes(std::string_view text, std::string_view field);

// The host memory of a process tree, with shared pages counted once.
class MemoryWatch {
 public:
  // `forks`: the processes may share more than their libraries, as a loader's workers do.
  MemoryWatch(pid_t root, bool forks) : descendants_(root), forks_(forks) {}

  // Takes another look. `now` is in seconds, on any steady clock.
  void Update(double now);

  // For when the processes have reset their own high-water marks.
  void ForgetPeak() { peak_ = 0; }

  double peak_bytes() const { return peak_; }
  double present_bytes() const { return present_; }
  // What forked processes still share, and would need as well if each came to have its own copy.
  double inherited_bytes() const { return inherited_; }

 private:
  void List(double now);
  void MeasureSharing();
  void MeasureOpenFiles();

  Descendants descendants_;
  bool forks_;
  std::vector<pid_t> listed_;
  std::vector<pid_t> counted_;
  std::map<pid_t, double> others_share_;  // Of its anonymous pages.
  double mapped_shared_ = 0;
  double open_shared_ = 0;
  double next_listing_ = 0;
  double next_sharing_ = 0;
  double next_open_files_ = 0;
  double peak_ = 0;
  double present_ = 0;
  double inherited_ = 0;
};

}  // namespace autotune
