#pragma once

#include <stdexcept>

namespace autotune {

// From now on SIGINT, SIGTERM and SIGHUP only set a flag, so that the best so far can be printed.
// The same signal a second time ends the process.
void CatchInterrupts();
bool Interrupted();

// For an interruption before there is anything to show.
class InterruptedError : public std::runtime_error {
 public:
  InterruptedError() : std::runtime_error("interrupted") {}
};

}  // namespace autotune
