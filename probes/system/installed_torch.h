#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "base/environment.h"

namespace autotune {

// A Python's `torch` package, or a libtorch archive.
struct Torch {
  std::filesystem::path folder;
  std::string version;

  // The folder that really holds lib/ and include/. conda's package has only links to them.
  std::filesystem::path Root() const;
};

// That of AUTOTUNE_TORCH, else of the Python beside autotune, else of python3. Throws InputError,
// with the remedy, unless it is one that the worker can be built for.
Torch UsersTorch();

// AUTOTUNE_PYTHON, else the Python beside autotune, else python3.
std::string UsersPython();

// What the worker that came with autotune needs in its environment to find its libtorch. Nothing
// is returned if the user's PyTorch calls for another worker.
std::optional<EnvironmentChanges> EnvironmentOfBundledWorker();

// For a worker that came with its own: says so if the Python beside it has another. "" if not.
std::string TorchMismatch(const std::string& workers_version);

}  // namespace autotune
