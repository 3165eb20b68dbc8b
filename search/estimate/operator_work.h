#pragma once

#include <cstdint>

#include "search/domain/step_trace.h"

namespace autotune {

// What one call asks of any GPU.
struct OperatorWork {
  // The first four are matrix products at heart.
  enum Kind : uint8_t {
    kProduct,
    kConvolution,
    kGrouped,
    kAttention,
    kDepthwise,
    kElementwise,
    kIrregular,
    kReduction,
    kBatchNorm,
    kPooling
  };

  Kind kind = kElementwise;
  double kernels = 1;  // 0 for a call that only allocates.
  double bytes = 0;    // It reads each input and writes each output once.
  double flops = 0;
  double padded_flops = 0;  // With each matrix filled up to whole tiles.
  double tiles = 0;         // So many parts of it can run side by side.
  bool is_half = false;
  bool is_channels_last = false;
  bool is_misaligned = false;
  bool suits_winograd = false;

  bool is_product() const { return kind <= kAttention; }
  bool is_convolution() const {
    return kind == kConvolution || kind == kGrouped || kind == kDepthwise;
  }
};

// An operator that is not known counts as elementwise.
OperatorWork WorkOf(const TracedOperator& call);

}  // namespace autotune
