#pragma once

#include <string>
#include <vector>

#include "search/domain/finding.h"

namespace autotune {

// Rewrites the flags of tf_cnn_benchmarks among the arguments as autotune's. Returns a warning for
// those that were dropped. Throws InputError for one that would make it another job.
std::vector<Finding> TranslateTfCnnFlags(std::vector<std::string>& arguments);

}  // namespace autotune
