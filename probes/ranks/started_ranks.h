#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "base/scratch_folder.h"
#include "base/stopwatch.h"
#include "probes/ranks/bound_trial.h"
#include "probes/ranks/local/ranks.h"
#include "probes/steps/pacer.h"
#include "probes/steps/protocol.h"
#include "search/domain/config.h"
#include "search/domain/trial.h"

namespace autotune {

// The processes of one start, from their launch until this object ends.
class StartedRanks {
 public:
  StartedRanks(const BoundTrial& bound, const Config& config);

  // True if these processes can serve the trial as well as new ones would, and sooner.
  bool CanSwitchTo(const Trial& trial) const;

  // Tells all ranks to go on with this config, at the step where they are waiting or will wait.
  void SwitchTo(const Config& config);

  // For a user's command, which is not paced. It returns true if all ranks wait within that time.
  bool Hold(double seconds);
  // Lets held ranks go on with this config. They get `values`.
  void GoOnWith(const Config& config, const nlohmann::json& values);

  // The number that the present trial's steps carry.
  int64_t trial() const { return std::ssize(configs_) - 1; }

  // Does not block.
  RankStatus Poll() { return ranks_->Poll(clock_.Seconds()); }

  void NoteStep(const protocol::Step& step) { pacer_.Finish(step); }
  void AllowMoreSteps();
  void Rehearse() { ranks_->Send(protocol::AsLine(protocol::Message(protocol::Rehearse()))); }
  // Notes that every rank is ready, and has said that it can switch.
  void NoteSwitchable();

  // How long these processes took to be ready for their first trial, if they can switch.
  std::optional<double> startup_seconds() const { return startup_seconds_; }
  std::filesystem::path log() const { return scratch_.path() / kLogName; }

 private:
  ScratchFolder scratch_;
  Stopwatch clock_;
  std::unique_ptr<Ranks> ranks_;
  bool is_paced_;
  Pacer pacer_;
  int64_t held_at_step_ = 0;
  std::optional<double> startup_seconds_;  // It is set once the ranks are known to be switchable.
  std::vector<Config> configs_;            // Of the trials so far.
};

// Whether the trial may run in processes that have served others.
bool MayShareProcesses(const Trial& trial);

}  // namespace autotune
