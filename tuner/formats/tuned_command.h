#pragma once

#include <filesystem>
#include <vector>

#include "probes/system/hardware/hardware.h"
#include "probes/system/process/process_tree.h"
#include "tuner/formats/tuned_file.h"

// What a tuned file says about starting its training. Each function may throw InputError.

namespace autotune {

// The user's command with the file's config, as the real training is started.
Command TunedCommand(const TunedFile& file, const std::vector<Gpu>& gpus,
                     const std::filesystem::path& scratch);

// On each node. 0 for a file that was tuned on the CPU.
size_t GpusNeeded(const TunedFile& file);

// True if only PyTorch told of its GPUs, as of AMD's. Whether they are there shows only in a run.
bool HasUnlistedGpus(const TunedFile& file);

// Throws unless the directory of its command is here.
void RequireDirectory(const TunedFile& file);

// Whether it has a {scratch} that names no folder for real runs.
bool NeedsScratch(const TunedFile& file);

}  // namespace autotune
