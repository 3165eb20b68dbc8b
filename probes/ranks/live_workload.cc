#include "probes/ranks/live_workload.h"

#include <string>

#include "base/strings.h"
#include "probes/ranks/trial_watch.h"

namespace autotune {

std::optional<Measurement> LiveWorkload::Run(const Trial& trial) {
  const BoundTrial bound = bind_(trial);
  const auto has_hosts = [&] {
    return !bound.cluster ||
           Count(trial.config, knob::kNodes) <= std::ssize(bound.cluster->hosts());
  };
  if (!has_hosts()) {
    return Measurement{
        .config = trial.config, .status = Status::kFailed, .message = "too few hosts still answer"};
  }
  const bool switches = ranks_ && ranks_->CanSwitchTo(trial);
  std::optional<Measurement> result = RunOnce(trial, bound, switches);
  if (!result) return result;
  const bool failed = result->status == Status::kFailed;
  if (failed && bound.cluster) bound.cluster->DropSilentHosts();
  const bool blames_process = switches && (failed || result->status == Status::kOutOfMemory);
  // A soak is there to show accidents.
  const bool blames_host = failed && bound.cluster && trial.purpose != Purpose::kSoak;
  if (!has_hosts() || (!blames_process && !blames_host)) return result;

  const std::string accident = Split(result->message, '\n').front();
  result = RunOnce(trial, bound, /*switches=*/false);
  if (blames_host && result && result->status != Status::kFailed)
    bound.cluster->NoteAccident(accident);
  return result;
}

std::optional<Measurement> LiveWorkload::RunOnce(const Trial& trial, const BoundTrial& bound,
                                                 bool switches) {
  const Stopwatch clock;
  if (switches) {
    ranks_->SwitchTo(trial.config);
  } else {
    ranks_.reset();  // The new ones may need their memory.
    ranks_ = std::make_unique<StartedRanks>(bound, trial.config);
  }
  std::optional<Measurement> result = WatchTrial(trial, bound, supervision_, *ranks_);
  const bool may_go_on = bound.is_paced || trial.process != Process::kOwn;
  if (!result || !result->ok() || !may_go_on) ranks_.reset();
  if (!result) return result;
  result->wall_seconds = clock.Seconds();
  if (result->ok() && bound.interpret) bound.interpret(*result);
  return result;
}

}  // namespace autotune
