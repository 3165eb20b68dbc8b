#include "probes/worker/inspect.h"

#include <chrono>

#include "probes/steps/protocol.h"
#include "probes/worker/input/augment.h"
#include "probes/worker/input/image_folder.h"
#include "probes/worker/workload.h"

namespace autotune::worker {
namespace {

// As many images as a moment allows are decoded. The probes name any others that they meet.
void InspectData(const std::string& root, Inspection& found) {
  constexpr size_t kMostNamed = 100;
  if (!CanDecodeImages()) {
    throw std::runtime_error(
        "the worker was built without libjpeg-turbo and libpng; install them and build it again");
  }
  const ImageFolder folder = ListImages(root);
  std::vector<std::string> skipped;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  for (const ImageFile& file : folder.images) {
    if (std::chrono::steady_clock::now() > deadline) break;
    try {
      DecodeImage(ReadBytes(file.path), [](const Region& whole) { return whole; });
    } catch (const std::runtime_error& error) {
      skipped.push_back(file.path + " (" + error.what() + ")");
    }
  }
  found.images = std::ssize(folder.images) - std::ssize(skipped);
  found.classes = folder.classes;
  for (const std::string& stray : folder.strays)
    skipped.push_back(stray + " (not an image of a class)");
  found.skipped_count = skipped.size();
  skipped.resize(std::min(skipped.size(), kMostNamed));
  found.skipped = skipped;
}

void InspectModel(const Request& request, Inspection& found) {
  models::ScriptedFacts facts;
  const auto network =
      models::LoadScripted(request.model_file, InputSpecs(request), request.loss, at::kCPU, facts);
  if (network->parameters().empty()) throw std::runtime_error("no parameter of it gets a gradient");
  int64_t parameters = 0;
  for (const at::Tensor& parameter : network->parameters()) parameters += parameter.numel();
  found.parameters = parameters;
  found.loss = facts.loss;
  found.classes = facts.classes;
  found.convolutional = facts.convolutional;
  found.batch_norm = facts.batch_norm;
  found.unused_parameters = facts.unused_parameters;
}

}  // namespace

Inspection Inspect(const Request& request) {
  Inspection found{.version = protocol::kVersion};
  try {
    if (!request.data.empty()) InspectData(request.data, found);
    if (!request.model_file.empty()) InspectModel(request, found);
  } catch (const c10::Error& error) {
    found.error = error.what_without_backtrace();
  } catch (const std::exception& error) {
    found.error = error.what();
  }
  return found;
}

}  // namespace autotune::worker
