#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "search/domain/config.h"
#include "search/domain/step_trace.h"
#include "search/estimate/efficiencies.h"
#include "search/estimate/gpu_type.h"
#include "search/estimate/operator_work.h"
#include "search/estimate/step_memory.h"

namespace autotune {

// A trace, reduced to what its time depends on.
struct StepWork {
  struct Calls {
    OperatorWork work;
    double count = 0;
  };

  explicit StepWork(const StepTrace& trace);

  // Of one micro-step.
  double Flops() const;
  bool IsConvolutional() const;

  std::vector<Calls> forward;  // This and the next are those of one micro-step.
  std::vector<Calls> backward;
  std::vector<Calls> update;
  BytesByRole model_bytes;
  int64_t zero_stage = 0;
  bool has_fused_update = false;
};

// The parts add up to the step. Input is taken to keep up.
struct StepTime {
  double compute_seconds = 0;
  double launch_seconds = 0;  // The GPU waits so long for the host to issue kernels.
  double sync_seconds = 0;    // What compute does not hide of the collectives.
  double update_seconds = 0;

  double total() const { return compute_seconds + launch_seconds + sync_seconds + update_seconds; }
};

// How long the products of one micro-step would take at the GPU's peak rate for each of them.
double SecondsAtPeak(const StepWork& step, const Config& config, const GpuType& gpu);

// The work must be of the config's batch size, layout and recomputation, and of its precision or
// one as wide. The config's other knobs are applied here.
StepTime TimeOf(const StepWork& step, const Config& config, const GpuType& gpu,
                const Efficiencies& efficiencies);

}  // namespace autotune
