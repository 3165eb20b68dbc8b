#include "search/estimate/config_estimate.h"

#include <algorithm>
#include <cmath>

#include "search/domain/parallelism.h"

namespace autotune {
namespace {

constexpr double kNormalQuantile = 1.645;  // 90% of a normal distribution lies within it.
constexpr double kMebibyte = 1 << 20;
constexpr double kContextBytes = 700 * kMebibyte;  // With the libraries' kernels and workspaces.
constexpr double kNcclBytes = 500 * kMebibyte;
// What the caching allocator cannot give back, as a share of the peak. It shows only on a card that
// is nearly full, so no table measures it. The fullest published run had 4 to 11%.
constexpr double kSlack = 0.08;

Interval Around(double value, double log_factor) {
  return {value / std::exp(log_factor), value * std::exp(log_factor)};
}

void EstimateMemory(const StepTrace& trace, const GpuType& gpu, const Errors& errors,
                    ConfigEstimate& estimate) {
  BytesByRole& parts = estimate.memory_parts = PeakOf(trace, estimate.config);
  estimate.peak_allocated_bytes = TotalOf(parts);
  const double unsure_share = UnsureShare(parts);
  parts["slack"] = kSlack * estimate.peak_allocated_bytes;
  parts["context"] = kContextBytes + (Count(estimate.config, knob::kReplicas) > 1 ? kNcclBytes : 0);
  estimate.memory_bytes = TotalOf(parts);
  const double error =
      std::hypot(errors.peak * unsure_share, kSlack, parts["context"] / 2 / estimate.memory_bytes);
  estimate.memory_interval = Around(estimate.memory_bytes, error);
  estimate.chance_ok =
      NormalCdf(kNormalQuantile * std::log(gpu.memory_bytes() / estimate.memory_bytes) / error);
  estimate.fits = estimate.memory_bytes <= gpu.memory_bytes();
}

}  // namespace

double ErrorOfTime(const StepWork& work, const StepTime& time, const GpuType& gpu,
                   const Errors& errors) {
  // Hosts differ by about a factor of two in how fast they launch kernels, and so do links from
  // what they are said to be.
  const double site_error = std::log(2) * (time.launch_seconds + time.sync_seconds) / time.total();
  const bool is_convolutional = work.IsConvolutional();
  const auto& fitted = is_convolutional ? errors.convolutional_gpus : errors.other_gpus;
  return std::hypot(std::max(is_convolutional ? errors.convolutional : errors.other, site_error),
                    std::ranges::count(fitted, gpu.name) > 0 ? 0 : errors.new_gpu);
}

ConfigEstimate EstimateConfig(const StepTrace& trace, const Config& config, const GpuType& gpu,
                              const Calibration& calibration) {
  const StepWork work(trace);
  ConfigEstimate estimate{.config = config,
                          .time = TimeOf(work, config, gpu, calibration.efficiencies)};
  estimate.step_seconds = estimate.time.total();
  estimate.step_interval =
      Around(estimate.step_seconds, ErrorOfTime(work, estimate.time, gpu, calibration.errors));
  estimate.samples_per_second = static_cast<double>(GlobalBatch(config)) / estimate.step_seconds;
  estimate.share_of_peak = ShareOfPeak(work, config, gpu, estimate.step_seconds);
  EstimateMemory(trace, gpu, calibration.errors, estimate);
  return estimate;
}

double ShareOfPeak(const StepWork& work, const Config& config, const GpuType& gpu,
                   double step_seconds) {
  const auto micro_steps = static_cast<double>(Count(config, knob::kAccumulation));
  return micro_steps * SecondsAtPeak(work, config, gpu) / step_seconds;
}

Measurement AsMeasurement(const ConfigEstimate& estimate) {
  return {.config = estimate.config,
          .status = estimate.fits ? Status::kOk : Status::kOutOfMemory,
          .samples_per_second = estimate.samples_per_second,
          .step_seconds = estimate.step_seconds,
          .memory_bytes = estimate.memory_bytes};
}

}  // namespace autotune
