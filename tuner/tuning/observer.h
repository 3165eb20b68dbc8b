#pragma once

#include <optional>
#include <string>

#include "probes/steps/protocol.h"
#include "search/domain/finding.h"
#include "search/domain/measurement.h"
#include "search/domain/trial.h"
#include "search/space/space.h"

namespace autotune {

// Is told how a tune or a measurement goes, so that these need know nothing of the terminal.
class TuningObserver {
 public:
  virtual ~TuningObserver() = default;

  // Trials of this space are about to begin. Without a budget, there will be `trials` of them.
  virtual void OnPlan(const Space& space, std::optional<double> budget_seconds, size_t trials) = 0;
  virtual void OnLargerBudget(double budget_seconds, double added_seconds,
                              const std::string& reason) = 0;

  virtual void OnTrial(const Trial& trial) = 0;
  // A trial begins that is only for comparison. It gets no OnResult.
  virtual void OnSideTrial(const Trial& trial, const std::string& subject) = 0;
  // It is called many times a second while a trial runs.
  virtual void OnTick() = 0;
  virtual void OnRankStep(const protocol::Step& step) = 0;
  virtual void OnResult(const Trial& trial, const Measurement& result) = 0;

  virtual void OnNote(const std::string& line) = 0;
  // Each probe of a command may give the same again.
  virtual void OnAdvice(const std::string& text) = 0;
  virtual void OnWarning(const Finding& warning) = 0;
};

}  // namespace autotune
