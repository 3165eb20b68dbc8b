#include "probes/worker/describe.h"

#include <ATen/Context.h>
#include <torch/cuda.h>
#include <torch/version.h>

#include "models/catalog.h"
#include "probes/steps/protocol.h"

namespace autotune::worker {

WorkerDescription Describe() {
  WorkerDescription description{.version = protocol::kVersion,
                                .torch = TORCH_VERSION,
                                .cuda_build = at::detail::getCUDAHooks().hasCUDART(),
                                .cuda_devices = torch::cuda::device_count(),
                                .knobs = KnobNames()};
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
