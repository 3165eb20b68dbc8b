#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "base/json.h"
#include "base/stopwatch.h"
#include "probes/steps/protocol.h"

namespace autotune {

// The steps of each probe in Chrome's trace format: a process for the probe, a thread for each
// rank. Ranks report how long each phase took in all, so within a step the phases are laid end to
// end.
class Trace {
 public:
  static constexpr size_t kMostStepsOfRank = 1000;

  void BeginProbe(const std::string& name);
  void Add(const protocol::Step& step);

  std::string Format() const;

 private:
  struct Track {
    double end_seconds = 0;
    size_t steps = 0;
  };

  void AddSlice(const char* name, int64_t rank, double begin, double end, const Json& arguments);

  Stopwatch clock_;
  int probes_ = 0;
  std::map<int64_t, Track> tracks_;
  std::string events_;  // Each with a comma before it.
};

}  // namespace autotune
