#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "probes/ranks/running_workload.h"
#include "probes/ranks/started_ranks.h"
#include "probes/workloads/command/command_binding.h"
#include "search/domain/liveness.h"

namespace autotune {

// What a run of the command can do live, by what its hook has said and by the knobs' routes.
Liveness LivenessOf(const CommandJob& job, const Observed& seen);

// The starts of a user's command that wait between two steps, and the trials that they serve.
class HeldCommands {
 public:
  // Takes the processes of a run that has gone well. It ends them if they cannot serve.
  bool Keep(std::unique_ptr<StartedRanks> ranks, const Measurement& start);
  void Clear() { held_.clear(); }
  // The latest start's config has got more knobs since it ran.
  void RenameLatest(const Config& config);

  // What they hold, if that leaves room for one more start. Otherwise it ends them.
  std::optional<Neighbours> MakeRoom(const CommandJob& job, const ProbeLimits& limits);

  // A Process::kTurn gives only its steps, and any other trial is completed from its process's
  // start. Nothing if no process can serve it. A failure ends all, and says nothing of the config.
  std::optional<Measurement> Serve(const Trial& trial, const CommandJob& job,
                                   const Supervision& supervision);

 private:
  struct Held {
    std::unique_ptr<StartedRanks> ranks;
    Measurement start;
    Config config;                    // Of its latest trial.
    double worker_start_seconds = 0;  // What its loader's workers were last seen to take.
  };

  static std::optional<Measurement> TakeTurn(Held& held, Trial trial, const CommandJob& job,
                                             const Supervision& supervision);
  static Measurement AsProbe(const Measurement& turn, const Held& held);

  std::vector<Held> held_;
};

}  // namespace autotune
