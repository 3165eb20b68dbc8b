#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "probes/workloads/common/workload_record.h"
#include "search/domain/finding.h"
#include "search/estimate/config_estimate.h"
#include "search/estimate/gpu_type.h"
#include "tuner/formats/job_fields.h"
#include "tuner/formats/result_fields.h"
#include "tuner/formats/values.h"

namespace autotune {

// What `plan --json` prints. docs/formats.md explains each key.

template <typename Visitor>
void Fields(Visitor& v, ConfigEstimate& estimate) {
  v.Required("config", estimate.config);
  v.Required("fits", estimate.fits);
  v.Required("chance_ok", estimate.chance_ok);
  v.Required("peak_allocated_bytes", estimate.peak_allocated_bytes);
  v.Required("memory_bytes", estimate.memory_bytes);
  v.Required("memory_interval", estimate.memory_interval);
  v.Always("memory_parts", estimate.memory_parts);
  v.Required("step_seconds", estimate.step_seconds);
  v.Required("step_interval", estimate.step_interval);
  v.Required("samples_per_second", estimate.samples_per_second);
  v.Always("compute_seconds", estimate.time.compute_seconds);
  v.Always("launch_seconds", estimate.time.launch_seconds);
  v.Always("sync_seconds", estimate.time.sync_seconds);
  v.Always("update_seconds", estimate.time.update_seconds);
  v.Always("share_of_peak", estimate.share_of_peak);
  v.IfSet("run_seconds", estimate.run_seconds);
  v.IfSet("cost", estimate.cost);
}

// The plan for one type of GPU.
struct GpuPlan {
  GpuType type;
  int64_t gpus = 1;
  std::optional<double> price;  // Of one GPU for an hour.
  ConfigEstimate baseline;
  std::optional<ConfigEstimate> best;
  std::optional<int64_t> largest_batch;   // That fits, with the baseline's other knobs.
  std::vector<ConfigEstimate> would_fit;  // If nothing fits: the baseline with the least changes.
  std::string file;
};

template <typename Visitor>
void Fields(Visitor& v, GpuPlan& plan) {
  v.Derived("gpu", plan.type.name);
  v.Required("gpus", plan.gpus);
  v.IfSet("price", plan.price);
  v.Required("baseline", plan.baseline);
  v.Required("best", plan.best);
  v.IfSet("largest_batch_size", plan.largest_batch);
  v.IfSet("would_fit", plan.would_fit);
  v.IfSet("file", plan.file);
  v.Required("type", plan.type);
}

struct PlanRecord {
  int format = kFormat;
  WorkloadRecord workload;
  std::vector<GpuPlan> plans;
  std::vector<Finding> findings;
};

template <typename Visitor>
void Fields(Visitor& v, PlanRecord& record) {
  v.Required("format", record.format);
  v.Required("workload", record.workload);
  v.Required("plans", record.plans);
  v.Always("findings", record.findings);
}

}  // namespace autotune
