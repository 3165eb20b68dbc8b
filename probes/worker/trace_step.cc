#include "probes/worker/trace_step.h"

#include <ATen/Parallel.h>
#include <torch/csrc/autograd/graph_task.h>
#include <torch/library.h>

#include <algorithm>
#include <map>

#include "probes/worker/trace/hollow_kernels.h"
#include "probes/worker/trace/hollow_memory.h"
#include "probes/worker/trainer.h"

namespace autotune::worker {
namespace {

// PyTorch keeps this key, which lies below autocast and autograd, for tensors without data.
constexpr c10::DispatchKey kTracingKey = c10::DispatchKey::Fake;

struct Recording {
  std::map<std::string, TracedOperator> calls;  // By their JSON.
  bool has_seen_backward = false;
};

Recording& PresentRecording() {
  static Recording recording;
  return recording;
}

std::vector<TracedTensor> Described(const std::vector<at::Tensor>& tensors) {
  std::vector<TracedTensor> all;
  for (const at::Tensor& tensor : tensors) {
    TracedTensor& described = all.emplace_back(tensor.sizes().vec(), tensor.element_size());
    for (int64_t d = 0; d < tensor.dim(); ++d)
      described.bytes *= tensor.stride(d) != 0 ? tensor.size(d) : 1;
    if (tensor.is_floating_point() && tensor.element_size() <= 4)
      described.type = tensor.element_size() == 2 ? "half" : "single";
    if (!tensor.is_contiguous())
      described.order = tensor.dim() == 4 && tensor.stride(1) == 1 ? "channels_last" : "strided";
  }
  return all;
}

std::map<std::string, int64_t> SettingsOf(const c10::FunctionSchema& schema,
                                          c10::ArrayRef<c10::IValue> arguments) {
  std::map<std::string, int64_t> settings;
  for (const char* name : {"groups", "transposed", "stride", "is_causal"}) {
    const std::optional<int> place = schema.argumentIndexWithName(name);
    if (!place) continue;
    c10::IValue value = arguments[*place];
    if (value.isList() && !value.toListRef().empty()) value = c10::IValue(value.toListRef()[0]);
    if (value.isBool() || value.isInt())
      settings[name] = value.isInt() ? value.toInt() : value.toBool();
  }
  return settings;
}

void SetRole(const std::vector<at::Tensor>& tensors, const char* role) {
  for (const at::Tensor& tensor : tensors) {
    if (std::string* known = RoleOf(tensor)) *known = role;
  }
}

// A fused update takes the weights, then their gradients, and then the optimizer's state.
void NoteRoles(const std::string& name, c10::ArrayRef<c10::IValue> arguments,
               const std::vector<at::Tensor>& outputs) {
  if (name.starts_with("_fused_")) {
    SetRole(TensorsIn(arguments.slice(2)), role::kOptimizer);
    SetRole(TensorsIn(arguments[0]), role::kWeights);
    SetRole(TensorsIn(arguments[1]), role::kGradients);
  } else if (name == "_to_copy") {
    const std::string* source = RoleOf(arguments.front().toTensor());
    if (source != nullptr && *source == role::kWeights) SetRole(outputs, role::kCasts);
  }
}

bool OnlyChangesShapes(const c10::OperatorHandle& op) {
  const c10::FunctionSchema& schema = op.schema();
  const auto is_view = [](const c10::Argument& result) {
    return result.alias_info() != nullptr && !result.alias_info()->isWrite();
  };
  return std::ranges::any_of(schema.returns(), is_view) || op.hasTag(at::Tag::inplace_view) ||
         schema.name().find("unsafe_") != std::string::npos ||
         schema.name().find("empty") != std::string::npos;
}

void RecordCall(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  const c10::impl::ExcludeDispatchKeyGuard untraced(kTracingKey);
  if (OnlyChangesShapes(op)) return op.callBoxed(stack);
  const c10::FunctionSchema& schema = op.schema();
  const auto arguments = torch::jit::last(*stack, schema.arguments().size()).vec();
  CallHollow(op, *stack);
  const std::vector<at::Tensor> outputs =
      schema.returns().empty() ? TensorsIn(c10::ArrayRef(arguments).slice(0, 1))
                               : TensorsIn(torch::jit::last(*stack, schema.returns().size()));

  Recording& recording = PresentRecording();
  const bool is_backward = torch::autograd::get_current_graph_task_id() != -1;
  recording.has_seen_backward |= is_backward;
  const TracedOperator call{.name = schema.name().substr(schema.name().find("::") + 2),
                            .inputs = Described(TensorsIn(arguments)),
                            .outputs = Described(outputs),
                            .settings = SettingsOf(schema, arguments),
                            .phase = is_backward                   ? "backward"
                                     : recording.has_seen_backward ? "update"
                                                                   : "forward",
                            .count = 0};
  ++recording.calls.try_emplace(WriteFields<nlohmann::json>(call).dump(), call).first->second.count;
  NoteRoles(call.name, arguments, outputs);
}

}  // namespace

StepTrace TraceStep(Request request) {
  request.fused = "on";
  StepTrace trace{.is_whole = true, .zero_stage = 1};
  try {
    at::set_num_threads(1);
    UseHollowMemory();
    UseKernelsOfGpus();
    torch::Library library(torch::Library::IMPL, "_", kTracingKey, __FILE__, __LINE__);
    library.fallback(torch::CppFunction::makeFromBoxedFunction<&RecordCall>());
    const c10::impl::IncludeDispatchKeyGuard traced(kTracingKey);
    Trainer trainer(request, nullptr);
    models::Batch batch = trainer.Place(trainer.network().RandomBatch(request.batch_size));
    for (int step = 0; step < 2; ++step) {
      PresentRecording() = {};
      BeginBlocksOfStep();
      trainer.Step(1, [&](StepTimer&) { return batch; });
    }
    trace.blocks = BlocksOfStep();
    for (const auto& [text, call] : PresentRecording().calls) trace.operators.push_back(call);
  } catch (const c10::Error& error) {
    trace.refusal = error.what_without_backtrace();
  } catch (const std::exception& error) {
    trace.refusal = error.what();
  }
  return trace;
}

}  // namespace autotune::worker
