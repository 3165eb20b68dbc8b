#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "probes/ranks/local/worker_info.h"
#include "probes/steps/worker_messages.h"
#include "probes/workloads/model/model_options.h"
#include "search/domain/finding.h"

namespace autotune {

// What the worker is to train, and on what.
struct ModelChoice {
  ModelInfo model;
  ModelSettings settings;
  int64_t images = 0;  // In --data.
  std::string files;   // It changes when the model file or the data do.
  std::vector<Finding> warnings;
};

// Checks the options against the worker's catalog, or against the model file. Throws InputError.
ModelChoice ChooseModel(const ModelOptions& options, const WorkerInfo& worker);

}  // namespace autotune
