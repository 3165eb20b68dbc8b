#pragma once

#include <string>

#include "probes/steps/protocol.h"

namespace autotune::worker {

// The child's end of the protocol. Without a socket in the environment, events go to stdout.
class Reporter {
 public:
  Reporter();
  ~Reporter();
  Reporter(const Reporter&) = delete;
  Reporter& operator=(const Reporter&) = delete;

  void Send(const nlohmann::json& event);

  // Blocks for as long as the parent has paused the run. False once it says stop, or is gone.
  bool MayContinue();

 private:
  int socket_ = -1;
  std::string unread_;
  bool paused_ = false;
  bool stopped_ = false;
};

}  // namespace autotune::worker
