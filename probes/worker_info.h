#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace autotune {

// A row of the worker's catalog; models/catalog.h explains the fields.
struct ModelInfo {
  std::string name;
  std::string summary;
  int64_t parameters = 0;
  int64_t image_size = 0;
  int64_t seq_len = 0;
  int64_t classes = 0;
  int64_t min_image_size = 0;
  int64_t max_seq_len = 0;
  int64_t customary_batch = 0;
  std::string optimizer;
  bool convolutional = false;
  int64_t batch_norm_stride = 0;
};

struct WorkerInfo {
  std::filesystem::path path;
  std::string torch;
  bool cuda_build = false;
  int64_t cuda_devices = 0;
  std::vector<ModelInfo> models;
};

// Asks the worker that AUTOTUNE_WORKER names, or else the one beside this program.
// Throws InputError if it does not answer.
WorkerInfo DescribeWorker();

}  // namespace autotune
