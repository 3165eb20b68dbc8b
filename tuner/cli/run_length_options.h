#pragma once

#include "search/analysis/run_length.h"
#include "tuner/cli/options.h"

namespace autotune {

// From --steps, or from --samples and --epochs. Throws InputError.
RunLength ReadRunLength(const Options& options);

}  // namespace autotune
