#include "probes/workloads/tracing/job_traces.h"

#include <utility>

#include <fmt/format.h>

#include "probes/system/process/interrupt.h"
#include "search/domain/knobs.h"

namespace autotune {

Measurement RunTraced(const Job& job, const Trial& trial) {
  std::optional<Measurement> run = job.workload->RunTraced(trial, job.supervision());
  if (!run) throw InterruptedError();
  StepTrace& trace = run->observed.trace;
  if (!run->ok()) trace.refusal = run->message;
  if (trace.refusal.empty() && !trace.is_whole) {
    trace.refusal = run->observed.torch.empty()
                        ? "its steps are not PyTorch's"
                        : "it ended before it had made two steps of one size";
  }
  if (trace.refusal.empty() && trace.operators.empty())
    trace.refusal = "its step was not seen, as happens when it trains in a thread of its own";
  return *run;
}

std::shared_ptr<Traces> TracesOf(const Job& job, const Trial& trial,
                                 std::optional<StepTrace> of_reference, const OnTrace& on_trace) {
  // A length that follows the data is seldom a multiple of a larger prime, which costs a hollow
  // trace nothing.
  const bool is_free = job.traits().is_users_program && trial.tracing == Tracing::kHollow;
  const auto trace = [&job, trial, on_trace](const Config& config) {
    const Config changes = Difference(config, trial.config);
    on_trace(changes.empty() ? "a step" : ToString(changes));
    Trial changed = trial;
    changed.config = config;
    Measurement run = RunTraced(job, changed);
    for (const auto& [knob, value] : changes) {
      const Value seen = run.observed.ValueOf(knob).value_or(value);
      if (!run.ok() || seen == value) continue;
      run.observed.trace.refusal = fmt::format("it ran with {}={}", knob, ToString(seen));
    }
    return run.observed.trace;
  };
  TraceSource source{trace, trial.config};
  if (job.survey.Takes(knob::kBatchSize) || job.description.routes.contains(knob::kBatchSize))
    source.least_marker = is_free ? 23 : 3;
  return std::make_shared<Traces>(source, std::move(of_reference));
}

Config SmallReference(const Config& config) { return With(config, {{knob::kBatchSize, 2}}); }

}  // namespace autotune
