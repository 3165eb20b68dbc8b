#include "tuner/reporting/live_display.h"

#include <fmt/format.h>

#include "base/humanize.h"
#include "search/domain/knobs.h"
#include "tuner/reporting/terminal/layout.h"
#include "tuner/reporting/terminal/print.h"

namespace autotune {

void LiveDisplay::OnPlan(const Space& space, std::optional<double> budget_seconds, size_t trials) {
  progress_.emplace(space, clock_, budget_seconds, trials);
}

void LiveDisplay::OnLargerBudget(double budget_seconds, double added_seconds,
                                 const std::string& reason) {
  if (progress_) progress_->SetBudget(budget_seconds);
  OnNote(fmt::format("    {}, so the budget grows by {} to {}", reason,
                     FormatSeconds(added_seconds), FormatSeconds(budget_seconds)));
}

void LiveDisplay::OnTrial(const Trial& trial) {
  BeginTrace(trial);
  if (progress_) progress_->Begin(trial);
}

void LiveDisplay::OnSideTrial(const Trial& trial, const std::string& subject) {
  BeginTrace(trial);
  OnNote("    timing " + subject);
}

void LiveDisplay::OnTick() {
  if (progress_) progress_->Tick();
}

void LiveDisplay::OnRankStep(const protocol::Step& step) {
  if (keeps_trace_) trace_.Add(step);
}

void LiveDisplay::OnResult(const Trial& trial, const Measurement& result) {
  if (!progress_) return;
  progress_->Begin(trial);  // A first run began before there was a heading.
  progress_->End(result);
}

void LiveDisplay::OnNote(const std::string& line) {
  if (progress_) progress_->EraseBar();
  Print(stderr, line + '\n');
}

void LiveDisplay::OnAdvice(const std::string& text) {
  if (!advice_given_.insert(text).second) return;
  if (progress_) progress_->EraseBar();
  Print(stderr, Wrap(text, 2));
}

void LiveDisplay::OnWarning(const Finding& warning) { Warn(warning); }

void LiveDisplay::BeginTrace(const Trial& trial) {
  if (!keeps_trace_) return;
  trace_.BeginProbe(ToString(trial.config) +
                    (trial.purpose == Purpose::kConfirm ? " (again)" : ""));
}

}  // namespace autotune
