#include "probes/worker/workload.h"

#include <ATen/DeviceAccelerator.h>
#include <torch/utils.h>

#include <sstream>

#include "models/catalog.h"

namespace autotune::worker {

c10::Device SelectDevice(const Request& request) {
  if (request.device != "cuda") return at::kCPU;
  at::Context& context = at::globalContext();
  context.lazyInitDevice(at::kCUDA);
  const auto index =
      static_cast<c10::DeviceIndex>(request.rank % (request.replicas / request.nodes));
  at::accelerator::setDeviceIndex(index);
  context.setBenchmarkCuDNN(true);
  // fp32 means PyTorch's defaults, in which convolutions may use TF32 and matrix products may not.
  context.setAllowTF32CuBLAS(request.precision == "tf32");
  return {at::kCUDA, index};
}

std::vector<models::InputSpec> InputSpecs(const Request& request) {
  std::vector<models::InputSpec> specs;
  std::istringstream words(request.input);
  for (std::string word; words >> word;) {
    models::InputSpec& spec = specs.emplace_back();
    std::istringstream parts(word);
    for (int64_t size = 0; parts >> size;) {
      spec.sizes.push_back(size);
      if (parts.get() != 'x') break;
    }
    std::getline(parts, spec.dtype, ':');
    if (int64_t values = 0; parts >> values) spec.values = values;
  }
  return specs;
}

std::shared_ptr<models::Network> MakeNetwork(const Request& request, c10::Device device) {
  torch::manual_seed(request.seed);
  if (!request.model_file.empty()) {
    models::ScriptedFacts facts;
    return models::LoadScripted(request.model_file, InputSpecs(request), request.loss, device,
                                facts);
  }
  const models::CatalogEntry& entry = models::FindInCatalog(request.model);
  models::Shape shape = entry.shape;
  if (request.image_size > 0) shape.image_size = request.image_size;
  if (request.seq_len > 0) shape.seq_len = request.seq_len;
  if (request.classes > 0) shape.classes = request.classes;
  if (request.projection_layers > 0) shape.projection_layers = request.projection_layers;
  std::shared_ptr<models::Network> network = entry.make(shape);
  network->to(device);
  return network;
}

std::unique_ptr<ImageLoader> MakeLoader(const Request& request, const models::Network& network) {
  if (request.data.empty()) return nullptr;
  const models::Batch example = network.RandomBatch(1);
  return std::make_unique<ImageLoader>(
      ListImages(request.data).images,
      LoaderOptions{request.batch_size, example.inputs.size(-1), 1 + example.more_inputs.size(),
                    request.workers, request.prefetch, request.device == "cuda"});
}

}  // namespace autotune::worker
