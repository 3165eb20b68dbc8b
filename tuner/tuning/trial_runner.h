#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "probes/ranks/running_workload.h"
#include "probes/workloads/common/workload.h"
#include "probes/workloads/job.h"
#include "search/domain/measurement.h"
#include "search/domain/trial.h"
#include "tuner/formats/store.h"
#include "tuner/tuning/observer.h"

namespace autotune {

// The job's supervision, with the ticks and steps going to the observer.
Supervision ObservedBy(TuningObserver& observer, const Job& job);

// Runs a job's trials on its running workload, and shows and stores each as soon as it ends, unless
// it is a short turn. The functions that run one give nothing if the user interrupted it.
class TrialRunner {
 public:
  // Both must outlive it. Throws InputError if the store cannot be written.
  TrialRunner(const Job& job, TuningObserver& observer);

  std::optional<Measurement> Run(const Trial& trial);
  void TakeOver(RunningWorkload& earlier, const Config& config) {
    Running().TakeOver(earlier, config);
  }
  // Shows and stores a result that was measured before the runner was made.
  void Record(const Trial& trial, const Measurement& result);

  // These two are for comparison only, and their results are not stored.
  std::optional<Measurement> RunAside(const Trial& trial, const std::string& subject);
  std::optional<Measurement> RunCompanion(const Companion& companion, const Measurement& like,
                                          double seconds_allowed);

  // What all runs of RunAside have taken.
  double seconds_aside() const { return seconds_aside_; }

  const Job& job() const { return job_; }
  // The job has been posed anew, so its workload must be started anew.
  void Restart() { running_.reset(); }

  // It is null for exact figures, which are a record already, and after a write has failed.
  const Store* store() const { return store_ ? &*store_ : nullptr; }
  // If the change fails, it warns and goes on without a store, so that the results still get out.
  void ChangeStore(const std::function<void(Store&)>& change);

 private:
  RunningWorkload& Running();

  const Job& job_;
  TuningObserver& observer_;
  std::optional<Store> store_;
  std::unique_ptr<RunningWorkload> running_;
  double seconds_aside_ = 0;
};

}  // namespace autotune
