#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace autotune {

// A kind of GPU, by its maker's figures. configs/gpus.yaml explains them.
struct GpuType {
  std::string name;
  std::vector<std::string> aliases;
  std::vector<std::string> reported_as;
  double memory_gib = 0;
  double memory_gb_per_second = 0;
  double fp32_tflops = 0;
  double tf32_tflops = 0;  // This and the next two are 0 where it has no matrix units for them.
  double fp16_tflops = 0;
  double bf16_tflops = 0;
  int64_t multiprocessors = 0;
  double link_gb_per_second = 16;
  int64_t per_node = 8;
  double network_gb_per_second = 12.5;
  std::string source;

  double memory_bytes() const { return memory_gib * (1 << 30); }
};

template <typename Visitor>
void Fields(Visitor& v, GpuType& gpu) {
  v.Always("name", gpu.name);
  v.IfSet("aliases", gpu.aliases);
  v.IfSet("reported_as", gpu.reported_as);
  v.Always("memory_gib", gpu.memory_gib);
  v.Always("memory_gb_per_second", gpu.memory_gb_per_second);
  v.Always("fp32_tflops", gpu.fp32_tflops);
  v.IfSet("tf32_tflops", gpu.tf32_tflops);
  v.IfSet("fp16_tflops", gpu.fp16_tflops);
  v.IfSet("bf16_tflops", gpu.bf16_tflops);
  v.Always("multiprocessors", gpu.multiprocessors);
  v.Always("link_gb_per_second", gpu.link_gb_per_second);
  v.Always("per_node", gpu.per_node);
  v.Always("network_gb_per_second", gpu.network_gb_per_second);
  v.IfSet("source", gpu.source);
}

}  // namespace autotune
