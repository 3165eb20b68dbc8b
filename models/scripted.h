#pragma once

#include <memory>
#include <string>
#include <vector>

#include "models/network.h"

namespace autotune::models {

// One argument of a module's forward, for one sample.
struct InputSpec {
  std::vector<int64_t> sizes;
  std::string dtype = "float32";
  int64_t values = 2;  // Whole numbers are drawn from 0 up to this.
};

// What a trial pass through the module showed.
struct ScriptedFacts {
  std::string loss;
  int64_t classes = 0;  // Where it is trained on one class for each sample.
  bool convolutional = false;
  bool batch_norm = false;
  size_t unused_parameters = 0;  // They get no gradient, and are not trained.
};

// A user's TorchScript module, with `loss` on its first output: cross_entropy, mse, bce, or output
// for its mean. "" chooses by the output's shape. Throws if it cannot be trained on these inputs.
std::shared_ptr<Network> LoadScripted(const std::string& path, const std::vector<InputSpec>& inputs,
                                      const std::string& loss, c10::Device device,
                                      ScriptedFacts& facts);

}  // namespace autotune::models
