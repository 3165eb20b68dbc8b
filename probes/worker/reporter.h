#pragma once

#include <limits>
#include <optional>

#include "autotune/steps.h"
#include "probes/steps/protocol.h"
#include "probes/worker/request.h"

namespace autotune::worker {

// A rank's end of the protocol. Without a socket in the environment, events go to stdout.
class Reporter {
 public:
  explicit Reporter(const RankSetup& setup);

  template <typename Body>
  void Send(const Body& body) const {
    SendLine(protocol::AsLine(protocol::Event(rank_, body)));
  }
  void SendLine(const std::string& line) const;

  // The trial that steps now belong to.
  int64_t trial() const { return trial_; }

  // Whether the step of this index may begin at once, in the present trial.
  bool MayBegin(int64_t index);

  // Waits until it may. False if it never will, as the run is over or another trial is due.
  bool Await(int64_t index);

  // Moves on to the trial that is due, and gives its config; nothing if the run is over.
  std::optional<nlohmann::json> BeginNextTrial();

  // True once autotune has said stop, or is gone.
  bool IsStopped();

 private:
  // Takes one line, and returns whether there was one.
  bool Receive(bool wait);
  bool IsDue(int64_t index) const { return next_trial_ && index >= next_trial_->at_step; }

  int64_t rank_;
  detail::LineSocket socket_;
  int64_t trial_ = 0;
  int64_t until_step_ = std::numeric_limits<int64_t>::max();
  std::optional<protocol::Apply> next_trial_;
  bool paused_ = false;
  bool stopped_ = false;
};

}  // namespace autotune::worker
