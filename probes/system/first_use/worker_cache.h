#pragma once

#include <filesystem>

#include "probes/system/first_use/build_observer.h"
#include "probes/system/installed_torch.h"

namespace autotune {

// Where the user's cache has, or will have, the worker for these sources and that PyTorch. It is
// the same path on all hosts that have the same of both.
std::filesystem::path CachedWorker(const Torch& torch);

// False if the program is absent, or needs libraries or a newer glibc than this host has.
bool LoadsHere(const std::filesystem::path& program);

// Builds that worker unless it is there. Of several callers at once, one builds and the others
// wait. Throws InputError, with the remedy, or InterruptedError.
void BuildCachedWorker(const Torch& torch, BuildObserver& observer);

}  // namespace autotune
