#pragma once

#include "probes/workloads/job_options.h"
#include "probes/workloads/tracing/plan_subject.h"

namespace autotune {

// The subject of a model or of a command. A command is traced here for the first time, which shows
// its flags and switches. Throws InputError.
PlanSubject SubjectOfJob(JobOptions options, const OnTrace& on_trace);

}  // namespace autotune
