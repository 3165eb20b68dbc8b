#pragma once

#include <cstddef>
#include <string>

namespace autotune {

// Is told how the worker's build is getting on. It hears nothing if there is nothing to build.
class BuildObserver {
 public:
  virtual ~BuildObserver() = default;

  virtual void OnNote(const std::string& line) = 0;
  // It is called many times a second, whether or not another step is done.
  virtual void OnProgress(size_t steps_done, size_t steps) = 0;
};

}  // namespace autotune
