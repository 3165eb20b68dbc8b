#pragma once

#include "base/json.h"
#include "probes/workloads/job.h"
#include "tuner/findings/evidence.h"
#include "tuner/findings/findings.h"
#include "tuner/formats/tune_record.h"
#include "tuner/tuning/tune.h"

namespace autotune {

// The results of tune and measure in the form that --json prints.

TuneRecord RecordOfTune(const TuneResult& result, const Findings& findings);

Json MeasureDocument(const Evidence& evidence, const Findings& findings);

// The keys that every document about a job starts with: format, workload and hardware.
Json StartDocument(const Job& job);

}  // namespace autotune
