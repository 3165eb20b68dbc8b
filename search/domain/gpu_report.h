#pragma once

#include <cstdint>
#include <string>

namespace autotune {

// What a rank says of a GPU that it uses. What it cannot tell is "" or 0.
struct GpuReport {
  std::string uuid;
  int64_t index = 0;  // Among the GPUs that the rank can see.
  std::string name;
  int capability = 0;
  double total_bytes = 0;
  // The most that its allocator could hold: what is free, and what the allocator holds already.
  double capacity_bytes = 0;
  // How often, since the first step, the allocator had to give back its cache and try again.
  int64_t allocator_retries = 0;
};

}  // namespace autotune
