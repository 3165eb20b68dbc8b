#pragma once

#include "base/json.h"
#include "probes/workloads/job.h"
#include "tuner/cli/options.h"

namespace autotune {

// Prints what a call would do, with `plan` as further keys, and returns that as a document. With
// --json it prints nothing unless `prints_json` is true.
Json ShowPlan(const Job& job, const Options& options, const Json& plan, bool prints_json = true);

}  // namespace autotune
