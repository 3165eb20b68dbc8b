#pragma once

#include <string>
#include <utility>
#include <vector>

namespace autotune {

// Each name that tf_cnn_benchmarks has for a model, with autotune's name for it.
const std::vector<std::pair<std::string, std::string>>& TfCnnModels();

}  // namespace autotune
