#pragma once

#include <string>

#include "probes/workloads/command/user_command.h"
#include "probes/workloads/common/workload_record.h"
#include "probes/workloads/tracing/plan_subject.h"
#include "search/space/knob_options.h"

namespace autotune {

struct TransformersOptions {
  TransformersRecord settings;
  std::string method = "full";
  std::string weights = "fp32";
};

// Starts a Python that traces the config's model, and lives as long as the subject's traces. Throws
// InputError.
PlanSubject SubjectOfTransformers(TransformersOptions options, const KnobOptions& knobs,
                                  const OnTrace& on_trace);

// A command that really trains the model with this config, on random tokens. It needs the hook.
UserCommand TransformersTraining(const TransformersRecord& settings, const Config& config);

}  // namespace autotune
