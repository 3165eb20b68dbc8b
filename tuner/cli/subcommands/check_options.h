#pragma once

#include "tuner/cli/options.h"
#include "tuner/preflight/preflight.h"

namespace autotune {

// From the flags of `check`, and from the tuned file that it names. Throws InputError.
PreflightOptions ReadPreflightOptions(const Options& options);

}  // namespace autotune
