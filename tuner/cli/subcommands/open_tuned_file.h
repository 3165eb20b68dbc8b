#pragma once

#include "tuner/cli/options.h"
#include "tuner/formats/tuned_file.h"

namespace autotune {

// Reads the tuned file that the call names, and prints its warnings. Throws InputError.
TunedFile OpenTunedFile(const Options& options);

}  // namespace autotune
