#pragma once

#include <optional>
#include <set>
#include <string>

#include "base/stopwatch.h"
#include "probes/steps/protocol.h"
#include "search/domain/finding.h"
#include "search/domain/measurement.h"
#include "search/domain/trial.h"
#include "search/space/space.h"
#include "tuner/reporting/terminal/progress.h"
#include "tuner/reporting/trace.h"
#include "tuner/tuning/observer.h"

namespace autotune {

// Shows a tune or a measurement on stderr while it runs, and can keep its steps for a trace.
class LiveDisplay : public TuningObserver {
 public:
  // The clock must outlive it.
  LiveDisplay(const Stopwatch& clock, bool keeps_trace)
      : clock_(clock), keeps_trace_(keeps_trace) {}

  void OnPlan(const Space& space, std::optional<double> budget_seconds, size_t trials) override;
  void OnLargerBudget(double budget_seconds, double added_seconds,
                      const std::string& reason) override;
  void OnTrial(const Trial& trial) override;
  void OnSideTrial(const Trial& trial, const std::string& subject) override;
  void OnTick() override;
  void OnRankStep(const protocol::Step& step) override;
  void OnResult(const Trial& trial, const Measurement& result) override;
  void OnNote(const std::string& line) override;
  void OnAdvice(const std::string& text) override;
  void OnWarning(const Finding& warning) override;

  // Takes the progress bar off the screen.
  void Finish() { progress_.reset(); }
  const Trace& trace() const { return trace_; }

 private:
  void BeginTrace(const Trial& trial);

  const Stopwatch& clock_;
  bool keeps_trace_;
  std::optional<Progress> progress_;
  Trace trace_;
  std::set<std::string> advice_given_;
};

}  // namespace autotune
