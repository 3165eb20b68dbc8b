#pragma once

#include <cstdint>
#include <optional>

namespace autotune {

// What the search, the findings and the checks need to know of a workload, whatever its kind.
struct WorkloadTraits {
  int64_t usual_batch = 32;  // The batch size that people run it with.
  int64_t least_batch = 1;
  std::optional<int64_t> dataset_size;
  std::optional<int64_t> replicas_per_node;  // Set if it cannot be told another count.
  double worker_cpus = 1;  // What an input worker keeps busy: less if it mostly waits.
  bool has_convolutions = false;
  bool has_batch_norm = false;
  bool has_synthetic_data = false;
  // It is the user's own program, which need not do as its config says and may do more than train.
  bool is_users_program = false;
  // On GPUs it leaves the CPUs to its loader, so threads and the allocator make no difference.
  bool idles_cpus_on_gpus = false;
  // Its figures are a record: running a config again gives the same, and takes no real time.
  bool has_exact_figures = false;
};

}  // namespace autotune
