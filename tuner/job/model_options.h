#pragma once

#include <cstdint>
#include <string>

#include "probes/ranks/local/worker_info.h"
#include "probes/steps/worker_messages.h"
#include "tuner/cli/options.h"
#include "tuner/job/job.h"

namespace autotune {

// What the worker is to train, and on what.
struct ModelChoice {
  ModelInfo model;
  ModelSettings settings;
  int64_t images = 0;  // In --data.
  std::string files;   // Changes when the model file or the data do.
};

// From --model or --model-file, the sizes and --data. Adds its warnings to the job.
// Throws InputError.
ModelChoice ChooseModel(const Options& options, const WorkerInfo& worker, Job& job);

}  // namespace autotune
