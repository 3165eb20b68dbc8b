#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace autotune {

// One training step as PyTorch would run it on a GPU: what it calls, and what memory it holds. It
// says nothing of time. docs/formats.md explains the keys. The worker shares this header.

struct TracedTensor {
  std::vector<int64_t> shape;
  int64_t bytes = 0;  // What is broadcast counts once.
  std::string type;   // "half", "single", or "" for any other.
  std::string order;  // "channels_last", "strided", or "" for row by row.
};

template <typename Visitor>
void Fields(Visitor& v, TracedTensor& tensor) {
  v.Required("shape", tensor.shape);
  v.Required("bytes", tensor.bytes);
  v.IfSet("type", tensor.type);
  v.IfSet("order", tensor.order);
}

struct TracedOperator {
  std::string name;  // As in ATen, without its namespace or overload.
  std::vector<TracedTensor> inputs;
  std::vector<TracedTensor> outputs;
  std::map<std::string, int64_t> settings;  // groups, transposed, stride and is_causal.
  std::string phase;                        // "forward", "backward" or "update".
  double count = 1;
};

template <typename Visitor>
void Fields(Visitor& v, TracedOperator& call) {
  v.Required("name", call.name);
  v.Always("inputs", call.inputs);
  v.Always("outputs", call.outputs);
  v.IfSet("settings", call.settings);
  v.Required("phase", call.phase);
  v.Required("count", call.count);
}

// What a block of memory is for.
namespace role {
inline constexpr const char* kWeights = "weights";
inline constexpr const char* kGradients = "gradients";
inline constexpr const char* kOptimizer = "optimizer";
inline constexpr const char* kCasts = "casts";              // Autocast's copies of the weights.
inline constexpr const char* kUpdate = "update";            // The optimizer's temporary tensors.
inline constexpr const char* kActivations = "activations";  // With all that is none of the others.
}  // namespace role

struct TracedBlock {
  int64_t bytes = 0;
  std::string role;
  // These count allocations and releases. What is there when the step begins is born at 0.
  int64_t born = 0;
  int64_t died = 0;
};

template <typename Visitor>
void Fields(Visitor& v, TracedBlock& block) {
  v.Required("bytes", block.bytes);
  v.Required("role", block.role);
  v.Required("born", block.born);
  v.Required("died", block.died);
}

struct StepTrace {
  std::vector<TracedOperator> operators;
  std::vector<TracedBlock> blocks;
  int64_t micro_steps = 1;
  bool is_whole = false;  // It may come in parts, and the last one says so.

  std::string guessed_at;    // The first line at which a shape depended on values that it lacked.
  bool is_compiled = false;  // The real step is, and this is the plain one.
  bool allows_tf32 = false;
  std::string refusal;  // Why there is no trace.

  // How it would be spread over several GPUs.
  bool has_buckets = false;  // Its gradients need no copy to be summed.
  int64_t zero_stage = 3;    // What strategy=sharded means for it.
  int64_t layer_bytes = 0;   // The weights of its largest layer, which FSDP gathers as one.
  int64_t outer_bytes = 0;   // The weights outside its layers.

  // Of a Transformers model.
  std::string architecture;
  int64_t seq_len = 0;
  bool can_recompute = false;
};

template <typename Visitor>
void Fields(Visitor& v, StepTrace& trace) {
  v.Always("operators", trace.operators);
  v.Always("blocks", trace.blocks);
  v.Always("micro_steps", trace.micro_steps);
  v.IfSet("is_whole", trace.is_whole);
  v.IfSet("guessed_at", trace.guessed_at);
  v.IfSet("is_compiled", trace.is_compiled);
  v.IfSet("allows_tf32", trace.allows_tf32);
  v.IfSet("refusal", trace.refusal);
  v.IfSet("has_buckets", trace.has_buckets);
  v.Always("zero_stage", trace.zero_stage);
  v.IfSet("layer_bytes", trace.layer_bytes);
  v.IfSet("outer_bytes", trace.outer_bytes);
  v.IfSet("architecture", trace.architecture);
  v.IfSet("seq_len", trace.seq_len);
  v.IfSet("can_recompute", trace.can_recompute);
  v.Check(trace.micro_steps > 0, "a step has at least one micro-step");
}

// The part has the facts, and the whole gains its operators and blocks.
inline void Append(StepTrace part, StepTrace& whole) {
  part.operators.insert(part.operators.begin(), whole.operators.begin(), whole.operators.end());
  part.blocks.insert(part.blocks.begin(), whole.blocks.begin(), whole.blocks.end());
  whole = std::move(part);
}

}  // namespace autotune
