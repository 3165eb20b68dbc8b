#pragma once

#include <nlohmann/json.hpp>

#include <cstdint>
#include <string>
#include <vector>

#include "probes/system/process/process_tree.h"
#include "search/domain/config.h"

namespace autotune {

// A row of the worker's catalog; models/catalog.h explains the fields.
struct ModelInfo {
  std::string name;
  std::string summary;
  int64_t parameters = 0;
  int64_t image_size = 0;
  int64_t seq_len = 0;
  int64_t classes = 0;
  int64_t projection_layers = 0;
  int64_t min_image_size = 0;
  int64_t max_seq_len = 0;
  int64_t customary_batch = 0;
  std::string optimizer;
  bool convolutional = false;
  int64_t batch_norm_stride = 0;
};

struct WorkerInfo {
  Command program;  // To which a request is added.
  std::string torch;
  bool cuda_build = false;
  int64_t cuda_devices = 0;
  std::vector<ModelInfo> models;
};

// Asks, once, the worker that AUTOTUNE_WORKER names, or else the one beside this program.
// Throws InputError if it does not answer.
const WorkerInfo& DescribeWorker();

// Why the worker cannot use the visible GPUs; "" if it can.
std::string CudaProblem(const WorkerInfo& worker);

// What the worker finds in the data folder or the model file of these settings. Throws InputError,
// starting with `trouble`, if they cannot be used.
nlohmann::json InspectWithWorker(const WorkerInfo& worker, const Config& settings,
                                 const std::string& trouble);

// These fields, as the worker's command line takes them.
std::string WorkerRequest(const Config& fields);

}  // namespace autotune
