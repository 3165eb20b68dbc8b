#pragma once

#include <memory>
#include <optional>
#include <string>

#include "probes/ranks/running_workload.h"
#include "probes/workloads/command/command_binding.h"

namespace autotune {

// What the runs of a command have shown so far, which every later run goes by.
struct CommandLessons {
  Rehearsing rehearsing = Rehearsing::kFully;
  bool has_rehearsed = false;  // A rehearsal has gone well, so a later crash is the config's fault.
  bool has_cut_evaluation = false;  // The script has borne that too.
  std::string rehearsal_error;      // Why it rehearses less than fully.
  bool needs_host_alone = false;    // It has failed beside another start of itself.
  std::optional<Measurement> today;
};

// Serves each trial with a run of the command, or with a turn of one that is held. If the script
// cannot bear a rehearsal, the trial is run again with less of one.
std::unique_ptr<RunningWorkload> StartCommand(CommandJob job,
                                              std::shared_ptr<CommandLessons> lessons,
                                              const Supervision& supervision);

// True if a crash looks like the result of an epoch or an evaluation that was cut short.
bool MayComeFromCutting(const Measurement& crashed);

// The rate at which a run gets today's work done, in today's samples a second. Text is measured in
// tokens. Where the run's length is known, a slower start counts too.
double RateForTodaysWork(const Measurement& run, const Measurement& today);

}  // namespace autotune
