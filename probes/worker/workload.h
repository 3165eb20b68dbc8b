#pragma once

#include <memory>
#include <vector>

#include "models/scripted.h"
#include "probes/worker/input/image_loader.h"
#include "probes/worker/request.h"

// The device, the network and the data that a request names.
namespace autotune::worker {

// Also makes it the current one.
c10::Device SelectDevice(const Request& request);

std::vector<models::InputSpec> InputSpecs(const Request& request);

// On the device, with weights from the request's seed.
std::shared_ptr<models::Network> MakeNetwork(const Request& request, c10::Device device);

// Null for synthetic data.
std::unique_ptr<ImageLoader> MakeLoader(const Request& request, const models::Network& network);

}  // namespace autotune::worker
