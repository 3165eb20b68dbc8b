#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace autotune {

// True if an error's text says that memory ran out. Only PyTorch's own allocator has a type for
// that. The worker shares this header, so it may need no library.
inline bool SaysOutOfMemory(std::string_view text) {
  constexpr std::array kSigns{
      // Python, C++ and PyTorch's allocators.
      "MemoryError: ", "std::bad_alloc", "can't allocate memory", "CUDA out of memory",
      "HIP out of memory",
      // CUDA's runtime and driver, also as Triton and NCCL quote them.
      ": out of memory", "'out of memory'", "ERROR_OUT_OF_MEMORY", "cudaErrorMemoryAllocation",
      // cuBLAS, cuFFT, cuSPARSE, cuDNN and NCCL.
      "_ALLOC_FAILED", "_ALLOCATION_FAILED", "Failed to CUDA calloc", "Failed to CUDA malloc",
      // TensorFlow and JAX.
      "ResourceExhaustedError: ", "RESOURCE_EXHAUSTED: "};
  return text.ends_with("MemoryError") || std::ranges::any_of(kSigns, [&](const char* sign) {
           return text.find(sign) != std::string_view::npos;
         });
}

}  // namespace autotune
