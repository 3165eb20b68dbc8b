#pragma once

#include <string>
#include <string_view>

namespace autotune {

// The name of a knob: one of the constants below, or text that the user gave. A string literal is
// neither, so a misspelt name does not compile. It refers to the text, as std::string_view does.
// The worker shares this header, so it may need no library.
class KnobName {
 public:
  KnobName(const std::string& typed) : text_(typed) {}
  KnobName(const char* literal) = delete;

  static consteval KnobName Define(std::string_view text) { return KnobName(text, 0); }

  constexpr std::string_view view() const { return text_; }
  std::string str() const { return std::string(text_); }
  operator std::string() const { return str(); }

  friend bool operator==(KnobName a, KnobName b) { return a.text_ == b.text_; }

 private:
  constexpr KnobName(std::string_view text, int /*is_checked*/) : text_(text) {}

  std::string_view text_;
};

// Each has a row in knob_table.cc.
namespace knob {

inline constexpr KnobName kBatchSize = KnobName::Define("batch_size");
inline constexpr KnobName kAccumulation = KnobName::Define("accumulation");
inline constexpr KnobName kReplicas = KnobName::Define("replicas");
inline constexpr KnobName kNodes = KnobName::Define("nodes");
inline constexpr KnobName kThreads = KnobName::Define("threads");
inline constexpr KnobName kInteropThreads = KnobName::Define("interop_threads");
inline constexpr KnobName kStrategy = KnobName::Define("strategy");
inline constexpr KnobName kParameterDevice = KnobName::Define("parameter_device");
inline constexpr KnobName kBackend = KnobName::Define("backend");
inline constexpr KnobName kBucketMb = KnobName::Define("bucket_mb");
inline constexpr KnobName kPrecision = KnobName::Define("precision");
inline constexpr KnobName kLayout = KnobName::Define("layout");
inline constexpr KnobName kFused = KnobName::Define("fused");
inline constexpr KnobName kAllocator = KnobName::Define("allocator");
inline constexpr KnobName kWorkers = KnobName::Define("workers");
inline constexpr KnobName kPrefetch = KnobName::Define("prefetch");
inline constexpr KnobName kPersistentWorkers = KnobName::Define("persistent_workers");
inline constexpr KnobName kPinMemory = KnobName::Define("pin_memory");
inline constexpr KnobName kCompile = KnobName::Define("compile");
inline constexpr KnobName kCudnnBenchmark = KnobName::Define("cudnn_benchmark");
inline constexpr KnobName kRecompute = KnobName::Define("recompute");
inline constexpr KnobName kGpuAllocator = KnobName::Define("gpu_allocator");
inline constexpr KnobName kBatching = KnobName::Define("batching");
inline constexpr KnobName kStepsPerExecution = KnobName::Define("steps_per_execution");
inline constexpr KnobName kJitCompile = KnobName::Define("jit_compile");
inline constexpr KnobName kTensorParallel = KnobName::Define("tensor_parallel");
inline constexpr KnobName kPipelineParallel = KnobName::Define("pipeline_parallel");
inline constexpr KnobName kZeroStage = KnobName::Define("zero_stage");

}  // namespace knob

}  // namespace autotune
