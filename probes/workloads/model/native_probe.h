#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "probes/ranks/cluster/cluster.h"
#include "probes/ranks/probe.h"
#include "probes/ranks/supervisor.h"
#include "probes/system/hardware/hardware.h"
#include "probes/system/process/process_tree.h"
#include "search/domain/config.h"
#include "search/domain/measurement.h"
#include "search/domain/trial.h"

namespace autotune {

struct NativeWorkload {
  Command worker;
  Config settings;        // The model, its sizes and its optimizer, by their names in a request.
  std::vector<Gpu> gpus;  // Empty for the CPU.
  uint64_t seed = 0;
  std::shared_ptr<Cluster> cluster;
};

// Trains a built-in model in the worker, a fresh process for each replica.
class NativeProbe : public Probe {
 public:
  NativeProbe(NativeWorkload workload, SupervisorOptions options)
      : workload_(std::move(workload)), options_(std::move(options)) {}

  std::optional<Measurement> Run(const Trial& trial) override;

 private:
  NativeWorkload workload_;
  SupervisorOptions options_;
};

}  // namespace autotune
