#include "search/estimate/batch_scaling.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <vector>

#include "search/estimate/step_memory.h"
#include "search/estimate/step_time.h"

namespace autotune {
namespace {

bool IsPrime(int64_t number) {
  for (int64_t divisor = 2; divisor * divisor <= number; ++divisor) {
    if (number % divisor == 0) return false;
  }
  return number > 1;
}

// Each factor of the marker becomes one of the batch size. A batch's similarities have two.
int64_t Rescaled(int64_t size, int64_t marker, int64_t batch_size) {
  constexpr double kLargest = 1e18;
  double factor = 1;
  for (; size != 0 && size % marker == 0; size /= marker) factor *= static_cast<double>(batch_size);
  return std::llround(std::min(kLargest, factor * static_cast<double>(size)));
}

}  // namespace

int64_t MarkerFor(const StepTrace& trace, int64_t least) {
  std::set<int64_t> sizes;
  for (const TracedOperator& call : trace.operators) {
    for (const auto* tensors : {&call.inputs, &call.outputs}) {
      for (const TracedTensor& tensor : *tensors)
        sizes.insert(tensor.shape.begin(), tensor.shape.end());
    }
  }
  for (const TracedBlock& block : trace.blocks) sizes.insert(block.bytes);
  sizes.erase(0);
  int64_t marker = least;
  const auto is_multiple = [&](int64_t size) { return size % marker == 0; };
  while (!IsPrime(marker) || std::ranges::any_of(sizes, is_multiple)) ++marker;
  return marker;
}

StepTrace ScaledByMarker(StepTrace trace, int64_t marker, int64_t batch_size) {
  for (TracedOperator& call : trace.operators) {
    if (call.phase == "update") continue;
    for (auto* tensors : {&call.inputs, &call.outputs}) {
      for (TracedTensor& tensor : *tensors) {
        for (int64_t& size : tensor.shape) size = Rescaled(size, marker, batch_size);
        tensor.bytes = Rescaled(tensor.bytes, marker, batch_size);
      }
    }
  }
  for (TracedBlock& block : trace.blocks) {
    if (block.role == role::kActivations) block.bytes = Rescaled(block.bytes, marker, batch_size);
  }
  return trace;
}

StepTrace ScaledInProportion(StepTrace trace, int64_t traced_size, int64_t batch_size) {
  const double factor = static_cast<double>(batch_size) / static_cast<double>(traced_size);
  for (TracedOperator& call : trace.operators) {
    if (call.phase != "update") call.count *= factor;
  }
  for (TracedBlock& block : trace.blocks) {
    if (block.role == role::kActivations && block.born > 0)
      block.bytes = std::llround(factor * static_cast<double>(block.bytes));
  }
  return trace;
}

bool AreAlike(const StepTrace& first, const StepTrace& second) {
  // Texts that are padded to the longest of their batch differ so much from batch to batch.
  constexpr double kFactor = 1.3;
  const auto agree = [](double a, double b) { return a <= kFactor * b && b <= kFactor * a; };
  return agree(StepWork(first).Flops(), StepWork(second).Flops()) &&
         agree(TotalOf(PeakOf(first, {})), TotalOf(PeakOf(second, {})));
}

}  // namespace autotune
