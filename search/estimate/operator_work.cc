#include "search/estimate/operator_work.h"

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <span>
#include <string_view>

namespace autotune {
namespace {

using Names = std::initializer_list<std::string_view>;
using Tensors = std::span<const TracedTensor>;

bool IsAmong(std::string_view name, Names names) { return std::ranges::count(names, name) > 0; }

bool Mentions(std::string_view name, Names words) {
  return std::ranges::any_of(words, [&](auto word) { return name.find(word) != name.npos; });
}

// The product of the sizes from this dimension on.
double Elements(const TracedTensor& tensor, size_t first = 0) {
  double elements = 1;
  for (size_t d = first; d < tensor.shape.size(); ++d)
    elements *= static_cast<double>(tensor.shape[d]);
  return elements;
}

// 1 is the last dimension. One that the tensor lacks has the size 1.
double SizeFromEnd(const TracedTensor& tensor, size_t place) {
  const size_t count = tensor.shape.size();
  return place <= count ? static_cast<double>(tensor.shape[count - place]) : 1;
}

double BytesOf(Tensors tensors) {
  double bytes = 0;
  for (const TracedTensor& tensor : tensors) bytes += static_cast<double>(tensor.bytes);
  return bytes;
}

int64_t SettingOf(const TracedOperator& call, const char* name, int64_t if_absent) {
  return call.settings.contains(name) ? call.settings.at(name) : if_absent;
}

struct Matrices {
  double count;
  double rows;
  double columns;
  double depth;
};

void AddProduct(const Matrices& sizes, OperatorWork& work) {
  constexpr double kSmallestTile = 32;
  constexpr double kSmallestDepth = 16;
  constexpr double kUsualTile = 128;
  constexpr double kDepthOfSplit = 1024;  // A deeper product is split among multiprocessors.
  const auto parts = [](double size, double part) { return std::ceil(size / part); };
  const auto filled = [&](double size, double part) { return part * parts(size, part); };
  const auto [count, rows, columns, depth] = sizes;
  work.flops += 2 * count * rows * columns * depth;
  work.padded_flops += 2 * count * filled(rows, kSmallestTile) * filled(columns, kSmallestTile) *
                       filled(depth, kSmallestDepth);
  work.tiles +=
      count * parts(rows, kUsualTile) * parts(columns, kUsualTile) * parts(depth, kDepthOfSplit);
}

bool IsMisaligned(std::initializer_list<double> sizes) {
  return std::ranges::any_of(sizes, [](double size) { return std::fmod(size, 8) != 0; });
}

void DescribeProduct(const TracedOperator& call, OperatorWork& work) {
  const size_t first = call.name.find("add") != std::string::npos ? 1 : 0;  // After the bias.
  if (call.inputs.size() < first + 2) return;
  const TracedTensor& left = call.inputs[first];
  const TracedTensor& right = call.inputs[first + 1];
  const double rows = SizeFromEnd(left, 2);
  const double depth = SizeFromEnd(left, 1);
  const double columns = right.shape.size() > 1 ? SizeFromEnd(right, 1) : 1;
  work.kind = OperatorWork::kProduct;
  work.is_half = left.type == "half";
  work.is_misaligned = IsMisaligned({left.order.empty() ? depth : rows, columns});
  AddProduct({SizeFromEnd(left, 3), rows, columns, depth}, work);
}

// cuDNN makes a matrix product of the forward pass and of each of the two gradients.
void DescribeConvolution(const TracedOperator& call, OperatorWork& work) {
  const size_t first = call.name == "convolution_backward" ? 1 : 0;  // After the gradient.
  if (call.inputs.size() < first + 2 || call.outputs.empty()) return;
  const TracedTensor& input = call.inputs[first];
  const TracedTensor& weight = call.inputs[first + 1];
  if (weight.shape.size() < 3) return;
  const TracedTensor& output = first > 0 ? call.inputs.front() : call.outputs.front();
  const TracedTensor& smaller = SettingOf(call, "transposed", 0) != 0 ? input : output;
  const auto groups = static_cast<double>(SettingOf(call, "groups", 1));
  const double filters = static_cast<double>(weight.shape[0]) / groups;
  const auto channels = static_cast<double>(weight.shape[1]);
  const double window = Elements(weight, 2);
  const double pixels = Elements(smaller) / static_cast<double>(weight.shape[0]);

  work.kind = groups == 1     ? OperatorWork::kConvolution
              : channels == 1 ? OperatorWork::kDepthwise
                              : OperatorWork::kGrouped;
  work.is_half = weight.type == "half";
  work.is_channels_last |= weight.order == "channels_last";
  work.is_misaligned = IsMisaligned({filters, channels});
  work.suits_winograd = groups == 1 && window == 9 && SettingOf(call, "stride", 1) == 1;
  if (first == 0) {
    AddProduct({groups, pixels, filters, channels * window}, work);
    return;
  }
  work.kernels = static_cast<double>(call.outputs.size());
  work.bytes = 0;
  for (const TracedTensor& gradient : call.outputs) {
    if (gradient.shape == weight.shape) {
      AddProduct({groups, filters, channels * window, pixels}, work);
    } else if (gradient.shape == input.shape) {
      AddProduct({groups, pixels, channels, filters * window}, work);
    }
    work.bytes +=
        gradient.shape.size() == 1 ? BytesOf({&output, 1}) : BytesOf(Tensors(call.inputs).first(3));
  }
}

void DescribeAttention(const TracedOperator& call, OperatorWork& work) {
  const bool is_backward = call.name.ends_with("_backward");
  if (call.inputs.size() < 3) return;
  const TracedTensor& query = call.inputs[is_backward ? 1 : 0];
  const TracedTensor& key = call.inputs[is_backward ? 2 : 1];
  // The backward pass computes the scores again, and then four gradients.
  const double products = is_backward ? 5 : 2;
  const double share = SettingOf(call, "is_causal", 0) != 0 ? 0.5 : 1;
  const double heads = Elements(query) / SizeFromEnd(query, 1) / SizeFromEnd(query, 2);
  work.kind = OperatorWork::kAttention;
  work.is_half = query.type == "half";
  AddProduct(
      {heads * products * share, SizeFromEnd(query, 2), SizeFromEnd(key, 2), SizeFromEnd(query, 1)},
      work);
}

// cuDNN multiplies the inputs of all times at once, and the state at one time after another.
void DescribeLstm(const TracedOperator& call, OperatorWork& work) {
  if (call.inputs.size() < 3) return;
  const double passes = call.name.ends_with("_backward") ? 2 : 1;
  const double times = SizeFromEnd(call.inputs[0], 3);
  const double batch = SizeFromEnd(call.inputs[0], 2);
  const double gates = SizeFromEnd(call.inputs[1], 2);
  work.kind = OperatorWork::kProduct;
  work.is_half = call.inputs[0].type == "half";
  work.kernels = 2 * times;
  AddProduct({passes, times * batch, gates, SizeFromEnd(call.inputs[1], 1)}, work);
  AddProduct({passes * times, batch, gates, SizeFromEnd(call.inputs[2], 1)}, work);
}

// PyTorch has a vectorised kernel only for tensors of one type that are laid out alike.
bool IsRegular(const TracedOperator& call) {
  if (call.outputs.empty()) return true;
  const TracedTensor& output = call.outputs.front();
  return std::ranges::all_of(call.inputs, [&](const TracedTensor& input) {
    return input.shape.empty() || input.type.empty() ||
           (input.bytes == output.bytes && input.order == output.order);
  });
}

// Such a kernel is bound by its arithmetic on indices, and gains nothing from narrower elements.
double BytesAsIfSingle(const TracedOperator& call) {
  double bytes = 0;
  for (const auto* tensors : {&call.inputs, &call.outputs}) {
    for (const TracedTensor& tensor : *tensors)
      bytes += static_cast<double>(tensor.bytes) * (tensor.type == "half" ? 2 : 1);
  }
  return bytes;
}

void DescribeOther(const TracedOperator& call, OperatorWork& work) {
  constexpr double kTensorsInKernel = 24;
  const std::string_view name = call.name;
  if (Mentions(name, {"empty", "c10d", "profiler::"})) {
    work = {.kernels = 0};
  } else if (name.starts_with("_foreach") || name.starts_with("_fused_")) {
    work.kernels = std::ceil(static_cast<double>(call.inputs.size()) / kTensorsInKernel);
  } else if (Mentions(name, {"_like", "new_", "fill_", "zero_", "nll_loss"})) {
    work.bytes = BytesOf(call.outputs);
  } else if (IsAmong(name, {"embedding", "index", "index_select", "gather"})) {
    work.kind = OperatorWork::kIrregular;
    work.bytes = 2 * BytesOf(call.outputs);  // It reads only the rows that it returns.
  } else if (Mentions(name, {"batch_norm"})) {
    work.kind = OperatorWork::kBatchNorm;
  } else if (Mentions(name, {"pool", "upsample"})) {
    work.kind = OperatorWork::kPooling;
  } else if (Mentions(name, {"norm", "softmax", "sum", "mean", "var", "std"})) {
    work.kind = OperatorWork::kReduction;
  } else if (!IsRegular(call)) {
    work.kind = OperatorWork::kIrregular;
    work.bytes = BytesAsIfSingle(call);
  }
}

}  // namespace

OperatorWork WorkOf(const TracedOperator& call) {
  OperatorWork work{.bytes = BytesOf(call.inputs) + BytesOf(call.outputs),
                    .is_channels_last =
                        std::ranges::count(call.inputs, "channels_last", &TracedTensor::order) > 0};
  if (IsAmong(call.name, {"mm", "addmm", "bmm", "baddbmm", "addbmm", "mv", "addmv", "_grouped_mm",
                          "_scaled_mm"})) {
    DescribeProduct(call, work);
  } else if (IsAmong(call.name, {"convolution", "_convolution", "convolution_backward"})) {
    DescribeConvolution(call, work);
  } else if (call.name.starts_with("_scaled_dot_product")) {
    DescribeAttention(call, work);
  } else if (call.name.starts_with("mkldnn_rnn_layer")) {
    DescribeLstm(call, work);
  } else {
    DescribeOther(call, work);
  }
  return work;
}

}  // namespace autotune
