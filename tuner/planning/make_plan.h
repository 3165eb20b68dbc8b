#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "probes/workloads/tracing/plan_subject.h"
#include "search/analysis/run_length.h"
#include "search/estimate/gpu_type.h"
#include "search/space/knob_options.h"
#include "tuner/formats/plan_record.h"
#include "tuner/formats/tune_record.h"

namespace autotune {

struct PlanOptions {
  std::vector<GpuType> types;
  std::vector<double> prices;  // None, or one for each type.
  std::optional<int64_t> gpus;
  KnobOptions knobs;
  std::optional<double> headroom;
  RunLength length;
  bool has_epochs = false;  // They were given, which is enough where the data set's size is known.
};

// Estimates every config on each type of GPU, and chooses by the objective of a tune. Throws
// InputError.
PlanRecord MakePlan(const PlanSubject& subject, const PlanOptions& options);

// The plan's best config as a tuned file holds it. There is none if nothing fits, or if the
// workload cannot be started with it.
std::optional<TuneRecord> RecordOfEstimate(const PlanSubject& subject, const PlanRecord& record,
                                           const GpuPlan& plan);

}  // namespace autotune
