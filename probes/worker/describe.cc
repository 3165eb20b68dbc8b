#include "probes/worker/describe.h"

#include <ATen/Context.h>
#include <torch/cuda.h>
#include <torch/version.h>

#include "models/catalog.h"
#include "probes/steps/protocol.h"
#include "probes/system/process/out_of_memory.h"
#include "probes/worker/gpu_memory.h"

namespace autotune::worker {

namespace {

// A build for newer GPUs counts an older one as a device, and fails only at its first kernel.
void TryFirstGpu(WorkerDescription& description) {
  try {
    const c10::Device device(at::kCUDA, 0);
    at::ones({1}, at::device(device)).add_(1).item<float>();
    const protocol::Device gpu = DescribeGpu(device);
    description.gpu_total_bytes = gpu.total_bytes;
    description.gpu_free_bytes = gpu.capacity_bytes;
  } catch (const c10::Error& error) {
    const std::string message = error.what_without_backtrace();
    // Other work may hold this GPU, and the job may get another.
    if (SaysOutOfMemory(message) || message.find("busy or unavailable") != std::string::npos)
      return;
    description.cuda_error = message.substr(0, message.find('\n'));
  }
}

}  // namespace

WorkerDescription Describe() {
  WorkerDescription description{.version = protocol::kVersion,
                                .torch = TORCH_VERSION,
                                .cuda_build = at::detail::getCUDAHooks().hasCUDART(),
                                .cuda_devices = torch::cuda::device_count(),
                                .knobs = KnobNames(),
                                .can_trace = true};
  if (description.cuda_devices > 0) TryFirstGpu(description);
  for (const models::CatalogEntry& entry : models::Catalog()) {
    description.models.push_back({.name = entry.name,
                                  .summary = entry.summary,
                                  .parameters = entry.parameters,
                                  .image_size = entry.shape.image_size,
                                  .seq_len = entry.shape.seq_len,
                                  .classes = entry.shape.classes,
                                  .projection_layers = entry.shape.projection_layers,
                                  .min_image_size = entry.min_image_size,
                                  .max_seq_len = entry.max_seq_len,
                                  .customary_batch = entry.customary_batch,
                                  .optimizer = entry.optimizer,
                                  .convolutional = entry.convolutional,
                                  .batch_norm_stride = entry.batch_norm_stride});
  }
  return description;
}

}  // namespace autotune::worker
