#pragma once

#include "probes/worker/request.h"
#include "search/domain/step_trace.h"

namespace autotune::worker {

// Traces one replica's second step, with tensors that hold no data. No training is possible in this
// process afterwards. If the model cannot be traced, the trace's refusal says why.
StepTrace TraceStep(Request request);

}  // namespace autotune::worker
