#pragma once

#include <memory>
#include <optional>

#include "probes/workloads/job.h"
#include "probes/workloads/tracing/plan_subject.h"
#include "search/domain/measurement.h"
#include "search/domain/trial.h"
#include "search/estimate/traces.h"

namespace autotune {

// Runs a trial that asks for a trace. If there is none, the refusal of the observed trace says why.
// Throws InterruptedError.
Measurement RunTraced(const Job& job, const Trial& trial);

// The traces of a model or a command, which are made like this trial. Its config is the reference.
// The job must outlive them.
std::shared_ptr<Traces> TracesOf(const Job& job, const Trial& trial,
                                 std::optional<StepTrace> of_reference, const OnTrace& on_trace);

// For the worker: a batch so small that the few operators which must really run cost nothing.
Config SmallReference(const Config& config);

}  // namespace autotune
