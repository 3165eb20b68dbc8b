#include "tuner/tuning/trial_runner.h"

#include <fmt/format.h>

#include "base/input_error.h"
#include "base/stopwatch.h"
#include "probes/steps/protocol.h"
#include "probes/system/process/interrupt.h"
#include "tuner/formats/store_key.h"

namespace autotune {

Supervision ObservedBy(TuningObserver& observer, const Job& job) {
  Supervision supervision = job.supervision();
  supervision.on_tick = [&observer] { observer.OnTick(); };
  supervision.on_note = [&observer](const std::string& note) { observer.OnAdvice(note); };
  supervision.on_report = [&observer](const protocol::Step& step) { observer.OnRankStep(step); };
  return supervision;
}

TrialRunner::TrialRunner(const Job& job, TuningObserver& observer)
    : job_(job), observer_(observer) {
  if (job.traits().has_exact_figures) return;
  store_.emplace(job.options.store_folder, job.description.name,
                 StoreKeyOf(job.description, job.site.record));
}

RunningWorkload& TrialRunner::Running() {
  if (!running_) running_ = job_.workload->Start(ObservedBy(observer_, job_));
  return *running_;
}

std::optional<Measurement> TrialRunner::Run(const Trial& trial) {
  if (Interrupted()) return std::nullopt;
  observer_.OnTrial(trial);
  std::optional<Measurement> result = Running().Run(trial);
  if (result && trial.process != Process::kTurn) Record(trial, *result);
  return result;
}

void TrialRunner::Record(const Trial& trial, const Measurement& result) {
  ChangeStore([&](Store& store) { store.Add(result, trial, job_.site.limits); });
  observer_.OnResult(trial, result);
}

std::optional<Measurement> TrialRunner::RunAside(const Trial& trial, const std::string& subject) {
  if (Interrupted() || trial.seconds_allowed <= 0) return std::nullopt;
  observer_.OnSideTrial(trial, subject);
  const Stopwatch clock;
  std::optional<Measurement> result = Running().Run(trial);
  seconds_aside_ += clock.Seconds();
  return result;
}

std::optional<Measurement> TrialRunner::RunCompanion(const Companion& companion,
                                                     const Measurement& like,
                                                     double seconds_allowed) {
  if (Interrupted()) return std::nullopt;
  running_.reset();  // Processes that wait for another trial hold memory.
  const Trial trial{companion.config_like(like), Purpose::kConfirm, seconds_allowed};
  if (seconds_allowed <= 0) {
    return Measurement{.config = trial.config,
                       .status = Status::kTimeout,
                       .message = "--budget had no room left for it"};
  }
  observer_.OnSideTrial(trial, "the same " + companion.label);
  return companion.start(ObservedBy(observer_, job_))->Run(trial);
}

void TrialRunner::ChangeStore(const std::function<void(Store&)>& change) {
  try {
    if (store_) change(*store_);
  } catch (const InputError& error) {
    observer_.OnNote(fmt::format("warning: {}; later probes are not stored", error.what()));
    store_.reset();
  }
}

}  // namespace autotune
