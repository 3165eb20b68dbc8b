#pragma once

#include <optional>

#include "search/domain/config.h"
#include "search/domain/measurement.h"
#include "search/domain/statistics.h"
#include "search/domain/step_trace.h"
#include "search/estimate/efficiencies.h"
#include "search/estimate/gpu_type.h"
#include "search/estimate/step_memory.h"
#include "search/estimate/step_time.h"

namespace autotune {

// What a config is expected to do on a GPU that it has not run on. Intervals are 90%.
struct ConfigEstimate {
  Config config;
  bool fits = false;
  double chance_ok = 0;
  double peak_allocated_bytes = 0;  // PyTorch's figure.
  double memory_bytes = 0;          // What the card must have.
  Interval memory_interval;
  BytesByRole memory_parts;  // They add up to memory_bytes.
  double step_seconds = 0;
  Interval step_interval;
  double samples_per_second = 0;
  StepTime time;
  double share_of_peak = 0;  // Of the GPU's arithmetic.
  // These need the run's length, and the second a price.
  std::optional<double> run_seconds;
  std::optional<double> cost;
};

// The trace must suit the config, as PeakOf and TimeOf say.
ConfigEstimate EstimateConfig(const StepTrace& trace, const Config& config, const GpuType& gpu,
                              const Calibration& calibration);

// The logarithm of the factor within which the true time lies, with a chance of 90%.
double ErrorOfTime(const StepWork& work, const StepTime& time, const GpuType& gpu,
                   const Errors& errors);

// What a tune's winner was measured to reach of a GPU's peak arithmetic.
struct PeakShare {
  std::string gpu;
  double share = 0;
};

template <typename Visitor>
void Fields(Visitor& v, PeakShare& peak) {
  v.Required("gpu", peak.gpu);
  v.Required("share", peak.share);
}

// The share of the GPU's peak arithmetic that this work reaches in a step of so many seconds.
double ShareOfPeak(const StepWork& work, const Config& config, const GpuType& gpu,
                   double step_seconds);

// For the code that ranks results and exports them. No store ever gets one of these.
Measurement AsMeasurement(const ConfigEstimate& estimate);

}  // namespace autotune
