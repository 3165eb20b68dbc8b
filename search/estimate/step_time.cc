#include "search/estimate/step_time.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "search/estimate/sharing.h"

namespace autotune {
namespace {

constexpr double kTera = 1e12;
constexpr double kGiga = 1e9;

double PeakFlops(const GpuType& gpu, const std::string& precision) {
  const double special = precision == "tf32"   ? gpu.tf32_tflops
                         : precision == "fp16" ? gpu.fp16_tflops
                         : precision == "bf16" ? gpu.bf16_tflops
                                               : 0;
  return kTera * (special > 0 ? special : gpu.fp32_tflops);
}

// Two things that run side by side take as long as the longer, and more if they are about equal.
double Overlapped(double first, double second) {
  const auto fourth_power = [](double x) { return x * x * x * x; };
  return std::sqrt(std::sqrt(fourth_power(first) + fourth_power(second)));
}

// The time of single operators on one GPU.
class Roofline {
 public:
  Roofline(const GpuType& gpu, const Efficiencies& efficiencies, const std::string& precision)
      : gpu_(gpu),
        share_(efficiencies),
        bandwidth_(gpu.memory_gb_per_second * kGiga),
        plain_flops_(PeakFlops(gpu, "fp32")),
        tf32_flops_(PeakFlops(gpu, "tf32")),
        half_flops_(PeakFlops(gpu, precision == "bf16" ? "bf16" : "fp16")),
        allows_tf32_(precision == "tf32") {}

  double Seconds(const OperatorWork& work) const {
    return work.kernels * share_.kernel_seconds + ReorderingSeconds(work) +
           (work.flops > 0 ? std::hypot(ArithmeticSeconds(work), MemorySeconds(work))
                           : MemorySeconds(work));
  }

  // cuDNN uses TF32 unless it is told not to, and matrix products only if they are told to.
  double RateOf(const OperatorWork& work) const {
    if (work.is_half) return half_flops_;
    return allows_tf32_ || work.is_convolution() ? tf32_flops_ : plain_flops_;
  }

  // Winograd's F(2x2, 3x3) does 16 of 36 multiplications. Tensor cores do all of them faster.
  double ShareDone(const OperatorWork& work) const {
    return work.suits_winograd && !UsesTensorCores(work) ? 16.0 / 36 : 1;
  }

 private:
  bool UsesTensorCores(const OperatorWork& work) const {
    return work.is_product() && RateOf(work) > plain_flops_;
  }

  double ArithmeticSeconds(const OperatorWork& work) const {
    if (work.kind == OperatorWork::kDepthwise) {
      return work.flops / plain_flops_ /
             (work.is_channels_last ? share_.depthwise_last : share_.depthwise);
    }
    const bool on_tensor_cores = UsesTensorCores(work);
    const double reuse =
        on_tensor_cores ? share_.tensor_reuse / (work.is_half ? 1 : 2) : share_.plain_reuse;
    const double rate =
        RateOf(work) * (on_tensor_cores ? share_.tensor_product : share_.plain_product);
    const double idleness =
        share_.tiles_to_fill * static_cast<double>(gpu_.multiprocessors) / work.tiles;
    double seconds = work.padded_flops * ShareDone(work) * (1 / rate + 1 / (reuse * bandwidth_)) *
                     std::hypot(1, idleness);
    if (work.kind == OperatorWork::kGrouped) return seconds / share_.grouped;
    if (on_tensor_cores && work.is_half && work.is_misaligned) seconds /= share_.misaligned;
    if (work.kind == OperatorWork::kAttention) return seconds / share_.attention;
    return work.kind == OperatorWork::kConvolution ? seconds / share_.convolution : seconds;
  }

  double BandwidthShare(const OperatorWork& work) const {
    switch (work.kind) {
      case OperatorWork::kElementwise:
        return share_.elementwise;
      case OperatorWork::kIrregular:
        return share_.irregular;
      case OperatorWork::kReduction:
        return share_.reduction;
      case OperatorWork::kBatchNorm:
        return work.is_channels_last ? share_.batch_norm_last : share_.batch_norm;
      case OperatorWork::kPooling:
        return share_.pooling;
      default:
        return share_.product_bandwidth;
    }
  }

  double MemorySeconds(const OperatorWork& work) const {
    return work.bytes / bandwidth_ / BandwidthShare(work);
  }

  // Tensor cores want channels_last, and the plain kernels want contiguous images.
  double ReorderingSeconds(const OperatorWork& work) const {
    const bool has_layout = work.is_convolution() && work.is_product();
    return has_layout && UsesTensorCores(work) != work.is_channels_last
               ? work.bytes / bandwidth_ / share_.reordering
               : 0;
  }

  const GpuType& gpu_;
  const Efficiencies& share_;
  double bandwidth_;
  double plain_flops_;
  double tf32_flops_;
  double half_flops_;
  bool allows_tf32_;
};

struct Busy {
  double gpu_seconds = 0;
  double host_seconds = 0;
};

Busy BusyWith(std::span<const StepWork::Calls> calls, const Roofline& roofline,
              const Efficiencies& efficiencies) {
  Busy busy;
  for (const auto& [work, count] : calls) {
    busy.gpu_seconds += count * roofline.Seconds(work);
    busy.host_seconds += count * work.kernels * efficiencies.launch_seconds;
  }
  return busy;
}

// One kernel reads the gradients, and reads and writes the weights and the state.
StepWork::Calls FusedUpdate(const BytesByRole& model) {
  return {{.bytes = 3 * model.at(role::kGradients) + 2 * model.at(role::kOptimizer)}, 1};
}

// For a ring to gather or to scatter so many bytes. An all-reduce does both.
double RingSeconds(double bytes, const Sharing& sharing, const GpuType& gpu,
                   const Efficiencies& efficiencies) {
  double rate = gpu.link_gb_per_second * efficiencies.link;
  if (sharing.replicas > static_cast<double>(gpu.per_node))
    rate = std::min(rate, gpu.network_gb_per_second * efficiencies.network);
  return bytes * (1 - 1 / sharing.replicas) / (rate * kGiga);
}

double SyncSeconds(const StepWork& step, const Config& config, double forward, double backward,
                   const GpuType& gpu, const Efficiencies& efficiencies) {
  const Sharing sharing = SharingOf(config, step.zero_stage);
  if (sharing.replicas == 1) return 0;
  const auto ring = [&](double bytes) { return RingSeconds(bytes, sharing, gpu, efficiencies); };
  const auto exposed = [&](double collectives, double compute) {
    const double contended = efficiencies.contention * std::min(collectives, compute);
    return Overlapped(compute + contended, collectives) - compute;
  };
  const double weights = step.model_bytes.at(role::kWeights);
  const double gradients = step.model_bytes.at(role::kGradients);
  if (sharing.has_server) return 2 * sharing.replicas * ring(gradients);
  if (sharing.stage == 1) return 2 * ring(gradients);
  if (sharing.stage == 0) return exposed(2 * ring(gradients), backward);
  // FSDP moves the weights in the precision that they are used in, in every micro-step.
  const double narrowing = NarrowingOf(step.model_bytes);
  const double gather = ring(narrowing * weights);
  const double scatter = ring(narrowing * gradients);
  return static_cast<double>(Count(config, knob::kAccumulation)) *
         (exposed(gather, forward) +
          exposed(scatter + (sharing.stage == 3 ? gather : 0), backward));
}

}  // namespace

StepWork::StepWork(const StepTrace& trace)
    : model_bytes(ModelBytes(trace)), zero_stage(trace.zero_stage) {
  for (const TracedOperator& call : trace.operators) {
    const OperatorWork work = WorkOf(call);
    if (work.kernels == 0) continue;
    if (call.phase == "update") {
      update.push_back({work, call.count});
      has_fused_update |= call.name.starts_with("_fused_");
    } else {
      (call.phase == "backward" ? backward : forward)
          .push_back({work, call.count / static_cast<double>(trace.micro_steps)});
    }
  }
}

double StepWork::Flops() const {
  double flops = 0;
  for (const auto* pass : {&forward, &backward}) {
    for (const auto& [work, count] : *pass) flops += count * work.flops;
  }
  return flops;
}

bool StepWork::IsConvolutional() const {
  return std::ranges::any_of(forward,
                             [](const Calls& calls) { return calls.work.is_convolution(); });
}

double SecondsAtPeak(const StepWork& step, const Config& config, const GpuType& gpu) {
  const Efficiencies any;
  const Roofline roofline(gpu, any, Text(config, knob::kPrecision));
  double seconds = 0;
  for (const auto* pass : {&step.forward, &step.backward}) {
    for (const auto& [work, count] : *pass)
      seconds += count * work.flops * roofline.ShareDone(work) / roofline.RateOf(work);
  }
  return seconds;
}

StepTime TimeOf(const StepWork& step, const Config& config, const GpuType& gpu,
                const Efficiencies& efficiencies) {
  const Roofline roofline(gpu, efficiencies, Text(config, knob::kPrecision));
  const Busy forward = BusyWith(step.forward, roofline, efficiencies);
  const Busy backward = BusyWith(step.backward, roofline, efficiencies);
  const bool fuses = Text(config, knob::kFused) == "on" && !step.has_fused_update;
  const StepWork::Calls fused = FusedUpdate(step.model_bytes);
  Busy update = BusyWith(fuses ? std::span(&fused, 1) : step.update, roofline, efficiencies);
  const Sharing sharing = SharingOf(config, step.zero_stage);
  if (sharing.stage > 0) update.gpu_seconds /= sharing.replicas;

  const auto micro_steps = static_cast<double>(Count(config, knob::kAccumulation));
  const OperatorWork adding{.bytes = 3 * step.model_bytes.at(role::kGradients) /
                                     (sharing.stage >= 2 ? sharing.replicas : 1)};
  StepTime time{.compute_seconds = micro_steps * (forward.gpu_seconds + backward.gpu_seconds) +
                                   (micro_steps - 1) * roofline.Seconds(adding),
                .update_seconds = update.gpu_seconds};
  const double on_gpu = time.total();
  const double on_host =
      micro_steps * (forward.host_seconds + backward.host_seconds) + update.host_seconds;
  const double slowing = Overlapped(on_gpu, on_host) / on_gpu;
  time.launch_seconds = (slowing - 1) * on_gpu;
  time.sync_seconds = SyncSeconds(step, config, slowing * forward.gpu_seconds,
                                  slowing * backward.gpu_seconds, gpu, efficiencies);
  return time;
}

}  // namespace autotune
