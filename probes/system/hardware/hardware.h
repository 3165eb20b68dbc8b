#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace autotune {

struct Gpu {
  // As CUDA_VISIBLE_DEVICES writes it: an index, or a GPU- or MIG- id. It is "" for a GPU that NVML
  // does not list, and that only PyTorch has told of.
  std::string id;
  std::string name;
  double memory_bytes = 0;  // This and the next are 0 if the driver does not tell.
  double free_bytes = 0;
  int capability = 0;  // The major compute capability.
  std::string uuid;
};

// What this process may use, not what the host has.
struct Hardware {
  std::string host;
  std::string kernel;
  std::string libc;
  std::string cpu_model;
  int64_t cpus = 1;
  std::string cpus_limited_by;  // "affinity", "cgroup" or "slurm"; "" if all may be used.
  int64_t cores = 1;            // At most `cpus`; fewer where they are hardware threads.
  std::vector<std::string> cpu_precisions;  // Those that it computes natively.
  double memory_bytes = 0;
  double free_bytes = 0;
  std::vector<Gpu> gpus;
  std::string driver;
};

Hardware DetectHardware();

// The bytes that /dev/shm can still take.
double FreeSharedMemory();

// The values of the `precision` knob that a GPU computes natively.
std::vector<std::string> NativePrecisions(const Gpu& gpu);

}  // namespace autotune
