#pragma once

#include <cstddef>
#include <string>

#include "base/stopwatch.h"
#include "probes/system/first_use/build_observer.h"

namespace autotune {

// Shows the worker's build on stderr: a bar on a terminal, and otherwise a line for each step.
class BuildProgress : public BuildObserver {
 public:
  BuildProgress();
  ~BuildProgress() override { EraseBar(); }
  BuildProgress(const BuildProgress&) = delete;
  BuildProgress& operator=(const BuildProgress&) = delete;

  void OnNote(const std::string& line) override;
  void OnProgress(size_t steps_done, size_t steps) override;

 private:
  void EraseBar();

  Stopwatch clock_;
  bool fancy_;
  bool has_bar_ = false;
  size_t steps_done_ = 0;
  double next_drawing_ = 0;
};

}  // namespace autotune
