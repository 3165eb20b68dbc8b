#pragma once

#include <string>

#include "probes/steps/worker_messages.h"
#include "probes/system/process/process_tree.h"
#include "search/domain/config.h"

namespace autotune {

struct WorkerInfo : WorkerDescription {
  Command program;  // A request is added to its arguments.
};

// Asks the worker, once. It never builds one, and throws InputError if there is none yet or if it
// does not answer.
const WorkerInfo& DescribeWorker();

// Why the worker cannot use the visible GPUs; "" if it can.
std::string CudaProblem(const WorkerInfo& worker);

// What the worker finds in the data folder or the model file of these settings. Throws InputError,
// starting with `trouble`, if they cannot be used.
Inspection InspectWithWorker(const WorkerInfo& worker, const ModelSettings& settings,
                             const std::string& trouble);

// The worker's trace of a step in this config. If there is none, its refusal says why.
StepTrace TraceWithWorker(const WorkerInfo& worker, ModelSettings settings, const Config& config);

// The knobs as a request or a message has them.
nlohmann::json KnobsAsJson(const Config& config);

}  // namespace autotune
