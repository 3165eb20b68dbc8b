#include "probes/worker/trace/hollow_kernels.h"

#include <ATen/ATen.h>
#include <ATen/native/ConvUtils.h>
#include <ATen/ops/scaled_dot_product_attention_native.h>
#include <torch/library.h>

#include <algorithm>
#include <map>
#include <optional>
#include <sstream>

namespace autotune::worker {
namespace {

using Values = std::vector<c10::IValue>;

// The same values, with each tensor replaced by an empty one of its shape on this device.
Values Emptied(Values values, c10::Device device) {
  const auto emptied = [&](const at::Tensor& tensor) {
    if (!tensor.defined() || tensor.unsafeGetTensorImpl()->is_wrapped_number()) return tensor;
    return at::empty_strided(tensor.sizes(), tensor.strides(), tensor.options().device(device));
  };
  for (c10::IValue& value : values) {
    if (value.isTensor()) value = emptied(value.toTensor());
    if (!value.isTensorList()) continue;
    std::vector<at::Tensor> list = value.toTensorVector();
    std::ranges::transform(list, list.begin(), emptied);
    value = list;
  }
  return values;
}

std::string SignatureOf(const c10::OperatorHandle& op, const Values& arguments) {
  std::ostringstream text;
  text << op.operator_name();
  for (const c10::IValue& argument : arguments) {
    const std::vector<at::Tensor> tensors = TensorsIn(argument);
    for (const at::Tensor& each : tensors) text << each.sizes() << each.strides() << each.dtype();
    if (tensors.empty() && !argument.isTensor()) text << argument;
    text << ';';
  }
  return text.str();
}

at::MemoryFormat FormatOfConvolution(const at::Tensor& input, const at::Tensor& weight) {
  const at::MemoryFormat format = input.suggest_memory_format();
  return format == at::MemoryFormat::Contiguous ? weight.suggest_memory_format() : format;
}

// Only Python has meta kernels for these, which are too slow to be run even once.
std::optional<Values> ShapesByRule(const std::string& name, const Values& meta) {
  const auto tensor = [&](size_t place) { return meta[place].toTensor(); };
  if (name == "aten::convolution" && !meta[6].toBool()) {
    const auto for_each_axis = [&](size_t place) {
      std::vector<int64_t> sizes = meta[place].toIntVector();
      sizes.resize(tensor(1).dim() - 2, sizes.front());
      return sizes;
    };
    const std::vector<int64_t> sizes = at::native::conv_output_size(
        tensor(0).sizes(), tensor(1).sizes(), for_each_axis(4), for_each_axis(3), for_each_axis(5));
    return Values{at::empty(sizes, tensor(0).options(), FormatOfConvolution(tensor(0), tensor(1)))};
  }
  if (name == "aten::convolution_backward") {
    const c10::List<bool> wanted = meta.back().toBoolList();
    const at::MemoryFormat format = FormatOfConvolution(tensor(1), tensor(2));
    return Values{wanted[0] ? at::empty_like(tensor(1), {}, format) : at::Tensor(),
                  wanted[1] ? at::empty_like(tensor(2), {}, format) : at::Tensor(),
                  wanted[2] ? at::empty({tensor(0).size(1)}, tensor(0).options()) : at::Tensor()};
  }
  return std::nullopt;
}

Values ShapesOf(const c10::OperatorHandle& op, Values arguments) {
  Values meta = Emptied(arguments, at::kMeta);
  if (const auto place = op.schema().argumentIndexWithName("device"))
    meta[*place] = c10::Device(at::kMeta);
  if (auto shapes = ShapesByRule(op.schema().name(), meta)) return *shapes;
  try {
    op.callBoxed(meta);
    return meta;
  } catch (const c10::Error&) {
    op.callBoxed(arguments);
    return Emptied(arguments, at::kMeta);
  }
}

// The CPU would keep a mask of floats, and take three passes.
at::Tensor DropoutOfGpus(const at::Tensor& input, double chance, bool is_training) {
  return is_training && chance > 0 ? std::get<0>(at::native_dropout(input, chance, true)) : input;
}

// The CPU's fused kernel takes no dropout, and a GPU's do.
at::Tensor AttentionOfGpus(const at::Tensor& query, const at::Tensor& key, const at::Tensor& value,
                           const std::optional<at::Tensor>& mask, double /*dropout*/,
                           bool is_causal, std::optional<double> scale, bool has_groups) {
  return at::native::scaled_dot_product_attention(query, key, value, mask, 0, is_causal, scale,
                                                  has_groups);
}

// CUDA's autocast runs it in fp32.
at::Tensor LayerNormOfGpus(const at::Tensor& input, c10::SymIntArrayRef shape,
                           const std::optional<at::Tensor>& weight,
                           const std::optional<at::Tensor>& bias, double epsilon, bool by_cudnn) {
  const c10::impl::ExcludeDispatchKeyGuard no_autocast(c10::DispatchKey::AutocastCPU);
  return at::layer_norm_symint(input.to(at::kFloat), shape, weight, bias, epsilon, by_cudnn);
}

}  // namespace

std::vector<at::Tensor> TensorsIn(c10::ArrayRef<c10::IValue> values) {
  std::vector<at::Tensor> tensors;
  for (const c10::IValue& value : values) {
    if (value.isTensor() && value.toTensor().defined()) tensors.push_back(value.toTensor());
    if (value.isList())
      std::ranges::copy(TensorsIn(value.toListRef()), std::back_inserter(tensors));
  }
  return tensors;
}

void CallHollow(const c10::OperatorHandle& op, torch::jit::Stack& stack) {
  constexpr int64_t kTiny = 1 << 12;
  static std::map<std::string, Values> known_shapes;
  const c10::FunctionSchema& schema = op.schema();
  const Values arguments = torch::jit::last(stack, schema.arguments().size()).vec();
  Values results;
  const auto are_tiny = [](const Values& values) {
    return std::ranges::all_of(TensorsIn(values), [](auto& each) { return each.numel() <= kTiny; });
  };
  if (schema.is_mutable()) {
    if (!schema.name().ends_with('_')) return op.callBoxed(stack);
    if (!schema.returns().empty()) results = {arguments.front()};
  } else {
    const std::string signature = SignatureOf(op, arguments);
    if (!known_shapes.contains(signature)) known_shapes[signature] = ShapesOf(op, arguments);
    results = known_shapes.at(signature);
  }
  if (are_tiny(arguments) && are_tiny(results)) return op.callBoxed(stack);
  if (!schema.is_mutable()) results = Emptied(results, at::kCPU);
  torch::jit::drop(stack, arguments.size());
  stack.insert(stack.end(), results.begin(), results.end());
}

void UseKernelsOfGpus() {
  static torch::Library library(torch::Library::IMPL, "aten", std::nullopt, __FILE__, __LINE__);
  library.impl("dropout", torch::dispatch(c10::DispatchKey::AutogradCPU, DropoutOfGpus));
  library.impl("scaled_dot_product_attention",
               torch::dispatch(c10::DispatchKey::AutogradCPU, AttentionOfGpus));
  library.impl("layer_norm", torch::dispatch(c10::DispatchKey::AutocastCPU, LayerNormOfGpus));
  // CUDA's autocast leaves its softmax in half precision, and widens only the result.
  library.impl("cross_entropy_loss", torch::dispatch(c10::DispatchKey::AutocastCPU,
                                                     torch::CppFunction::makeFallthrough()));
}

}  // namespace autotune::worker
