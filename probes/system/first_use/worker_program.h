#pragma once

#include "probes/system/first_use/build_observer.h"
#include "probes/system/process/process_tree.h"

namespace autotune {

// The worker that AUTOTUNE_WORKER names, else the one beside this program, else the one in the
// user's cache. It never builds one, and throws InputError if there is none yet.
Command WorkerProgram();

// Builds the worker if WorkerProgram would find none, or in a checkout if it is stale. Throws
// InputError, which names what is missing, or InterruptedError.
void BuildWorker(BuildObserver& observer);

}  // namespace autotune
