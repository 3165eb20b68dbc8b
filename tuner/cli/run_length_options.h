#pragma once

#include "search/analysis/run_length.h"
#include "tuner/cli/options.h"

namespace autotune {

// From --steps, or from --samples and --epochs. Throws InputError.
// If the length of an epoch can be seen in a run, --epochs needs no --samples.
RunLength ReadRunLength(const Options& options, bool can_see_epochs = false);

}  // namespace autotune
