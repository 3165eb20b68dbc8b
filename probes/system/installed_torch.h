#pragma once

#include <string>

#include "base/environment.h"

namespace autotune {

// How an installed worker gets at a Python package's libtorch, where it came without its own.
// Throws InputError, with the remedy, unless one of the release that it was built for is there.
EnvironmentChanges TorchEnvironment();

// For a worker that came with its own: says so if the Python beside it has another. "" if not.
std::string TorchMismatch(const std::string& workers_version);

}  // namespace autotune
