#pragma once

#include <string>
#include <vector>

#include "probes/system/installed_torch.h"

namespace autotune {

// How a compiler gets at a libtorch. cmake/FindLibTorch.cmake does the same for CMake.
struct TorchFlags {
  std::vector<std::string> compile;
  std::vector<std::string> link;
};

// Throws InputError, with the command that brings them, if headers are missing.
TorchFlags FlagsFor(const Torch& torch);

}  // namespace autotune
