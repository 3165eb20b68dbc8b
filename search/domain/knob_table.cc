#include "search/domain/knob_table.h"

namespace autotune {

namespace {

Choices EveryChoice(const SearchScope& scope) { return Among(scope.knob.choices); }

}  // namespace

// The numbers of a prior are for work, sync, update, input and memory, in that order.
const std::vector<Knob>& KnobTable() {
  static const std::vector<Knob> kTable = {
      {.name = knob::kBatchSize,
       .help = "Samples per replica per micro-step",
       .most = 1 << 24,
       .searched = SearchedBatchSizes,
       .effect = {0.08, 0.10, 0.10, 0.10, 0.03},
       .changes = Changes::kBatch,
       .is_always_recorded = true,
       .is_reserved = true},
      {.name = knob::kAccumulation,
       .help = "Micro-steps per optimizer step",
       .most = 1 << 16,
       .default_value = 1,
       .searched = SearchedAccumulations,
       .effect = {0.02, 0.05, 0.05, 0.05, 0.02},
       .changes = Changes::kBatch,
       .is_always_recorded = true,
       .is_reserved = true},
      {.name = knob::kReplicas,
       .help = "Data-parallel replicas",
       .most = 1 << 20,
       .default_value = 1,
       .searched = SearchedReplicas,
       .effect = {0.04, 0.15, 0.15, 0.20, 0.05},
       .changes = Changes::kBatch,
       .rebuild = Rebuild::kProcess,
       .is_always_recorded = true,
       .is_reserved = true},
      {.name = knob::kNodes,
       .help = "Hosts; in a tune, N means up to N",
       .most = 1 << 20,
       .default_value = 1,
       .searched = SearchedNodes,
       .effect = {0.03, 0.20, 0.03, 0.10, 0.02},
       .rebuild = Rebuild::kProcess,
       .is_reserved = true},
      {.name = knob::kThreads,
       .help = "Compute threads per replica",
       .searched = SearchedThreads,
       .effect = {0.08, 0.10, 0.20, 0.20, 0.03},
       .rebuild = Rebuild::kProcess,
       .is_environment = true,
       .is_always_recorded = true,
       .is_reserved = true},
      {.name = knob::kInteropThreads,
       .help = "Threads per replica that run operators side by side",
       .searched = [](const SearchScope&) { return Choices(); },
       .effect = {0.03, 0.03, 0.03, 0.03, 0.02},
       .rebuild = Rebuild::kProcess,
       .is_reserved = true},
      {.name = knob::kStrategy,
       .help = "How replicas update the weights",
       .choices = {"replicated", "parameter_server", "sharded"},
       .default_value = "replicated",
       .searched = EveryChoice,
       .needs_peers = true,
       .effect = {0.03, 0.40, 0.30, 0.02, 0.08},
       .is_reserved = true},
      {.name = knob::kParameterDevice,
       .help = "Where the weights are updated",
       .choices = {"cpu", "gpu"},
       .gpu_only = "gpu",
       .default_value = "cpu",
       .default_on_gpus = "gpu",
       .searched = SearchedParameterDevices,
       .needs_peers = true,
       .effect = {0.02, 0.50, 1.00, 0.02, 0.05},
       .expected = {{"cpu", {0, 0.5, 1.5, 0, 0}}},
       .is_reserved = true},
      {.name = knob::kBackend,
       .help = "The library for collectives",
       .choices = {"gloo", "nccl"},
       .gpu_only = "nccl",
       .default_value = "gloo",
       .default_on_gpus = "nccl",
       .searched = SearchedBackends,
       .needs_peers = true,
       .effect = {0.02, 0.60, 0.05, 0.02, 0.02},
       // Gloo goes through the host instead of from GPU to GPU.
       .expected = {{"gloo", {0, 1.5, 0, 0, 0}}},
       .rebuild = Rebuild::kProcess,
       .is_reserved = true},
      {.name = knob::kBucketMb,
       .help = "All-reduce bucket size in MiB",
       .default_value = 25,
       .searched =
           [](const SearchScope& scope) {
             return scope.is_asked_for || scope.on_gpus() ? Choices{{25, 8, 100}} : Choices();
           },
       .needs_peers = true,
       .has_effect =
           [](const Config& config) {
             return !config.contains(knob::kStrategy) ||
                    Text(config, knob::kStrategy) == "replicated";
           },
       .effect = {0.02, 0.20, 0.02, 0.02, 0.02},
       .is_reserved = true},
      {.name = knob::kPrecision,
       .help = "Arithmetic",
       .choices = {"fp32", "tf32", "bf16", "fp16"},
       .gpu_only = "tf32",
       .default_value = "fp32",
       .searched = NativeValues,
       .effect = {0.35, 0.15, 0.15, 0.05, 0.20},
       // These use tensor cores, and the last two halve the activations.
       .expected = {{"tf32", {-0.2, 0, 0, 0, 0}},
                    {"bf16", {-0.5, 0, 0, 0, -0.3}},
                    {"fp16", {-0.5, 0, 0.2, 0, -0.3}}},
       .changes = Changes::kPrecision,
       .is_reserved = true},
      {.name = knob::kLayout,
       .help = "Memory order of images",
       .choices = {"contiguous", "channels_last"},
       .default_value = "contiguous",
       .searched =
           [](const SearchScope& scope) {
             return scope.is_asked_for || scope.traits.has_convolutions ? EveryChoice(scope)
                                                                        : Choices();
           },
       .effect = {0.20, 0.05, 0.10, 0.05, 0.05},
       // Convolution kernels work in this order, and need no reordering around them.
       .expected = {{"channels_last", {-0.1, 0, 0, 0, 0}}},
       .in_pytorch = "move model and images to memory_format=torch.channels_last",
       .is_reserved = true},
      {.name = knob::kFused,
       .help = "Update all weights in one kernel",
       .choices = {"off", "on"},
       .default_value = "off",
       .default_on_gpus = "on",
       .searched =
           [](const SearchScope& scope) {
             return scope.on_gpus() ? Choices{{"on"}} : EveryChoice(scope);
           },
       .effect = {0.02, 0.02, 0.50, 0.02, 0.03},
       // It passes over the weights once, and makes no temporary tensors.
       .expected = {{"on", {0, 0, -0.4, 0, 0}}},
       .in_pytorch = "set the optimizer's argument fused"},
      {.name = knob::kAllocator,
       .help = "Host memory allocator",
       .choices = {"default", "retain", "jemalloc", "tcmalloc"},
       .default_value = "default",
       .searched =
           [](const SearchScope& scope) {
             return scope.uses_cpus() ? NativeValues(scope) : Choices();
           },
       .effect = {0.12, 0.15, 0.40, 0.10, 0.15},
       // Memory that is kept need not be faulted in again.
       .expected = {{"retain", {-0.1, 0, -0.3, 0, 0.15}},
                    {"tcmalloc", {-0.1, 0, -0.3, 0, 0.1}},
                    {"jemalloc", {-0.05, 0, -0.1, 0, 0.1}}},
       .rebuild = Rebuild::kProcess,
       .is_environment = true,
       .is_always_recorded = true,
       .is_reserved = true},
      {.name = knob::kWorkers,
       .help = "Input workers per replica",
       .least = 0,
       .default_value = 0,
       .searched = [](const SearchScope& scope) { return RangeOf(0, scope.machine.cpus - 1); },
       .effect = {0.08, 0.05, 0.05, 0.30, 0.15},
       .is_always_recorded = true,
       .is_reserved = true},
      {.name = knob::kPrefetch,
       .help = "Batches that each input worker loads ahead",
       .default_value = 2,
       .searched = [](const SearchScope&) { return Choices{{2, 4, 8}}; },
       .has_effect = [](const Config& config) { return Count(config, knob::kWorkers) > 0; },
       .effect = {0.02, 0.02, 0.02, 0.20, 0.10},
       .is_reserved = true},
      {.name = knob::kTensorParallel,
       .help = "Devices that share each layer",
       .effect = {0.15, 0.20, 0.20, 0.05, 0.10},
       .rebuild = Rebuild::kProcess},
      {.name = knob::kPipelineParallel,
       .help = "Stages of a pipeline",
       .effect = {0.15, 0.20, 0.20, 0.05, 0.10},
       .rebuild = Rebuild::kProcess},
      {.name = knob::kZeroStage,
       .help = "How much of the state ZeRO shards",
       .least = 0,
       .most = 3,
       .effect = {0.10, 0.30, 0.20, 0.05, 0.05},
       .rebuild = Rebuild::kProcess},
  };
  return kTable;
}

}  // namespace autotune
