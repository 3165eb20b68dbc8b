#include "tuner/formats/tuned_command.h"

#include <algorithm>

#include "base/input_error.h"
#include "probes/workloads/command/placeholders.h"
#include "probes/workloads/command/user_command.h"
#include "probes/workloads/common/hardware_record.h"
#include "search/domain/parallelism.h"

namespace autotune {

Command TunedCommand(const TunedFile& file, const std::vector<Gpu>& gpus,
                     const std::filesystem::path& scratch) {
  return Instantiate(*file.command, file.config, gpus, {scratch, /*is_probe=*/false});
}

size_t GpusNeeded(const TunedFile& file) {
  const HardwareRecord& hardware = file.record.hardware;
  const size_t tuned_with = hardware.gpus.size();
  if (tuned_with == 0 && hardware.device != "cuda") return 0;
  if (file.command && !file.command->gpus_used.empty())
    return std::ranges::max(file.command->gpus_used) + 1;
  const bool by_replicas = tuned_with == 0 || !file.command || file.command->replicas_choose_gpus;
  return by_replicas ? PerNode(DevicesUsed(file.config), file.config) : tuned_with;
}

bool HasUnlistedGpus(const TunedFile& file) {
  const std::vector<Gpu>& gpus = file.record.hardware.gpus;
  return !gpus.empty() && gpus.front().id.empty();
}

void RequireDirectory(const TunedFile& file) {
  if (std::error_code absent; std::filesystem::is_directory(file.command->directory, absent))
    return;
  throw InputError("it was tuned in " + file.command->directory.string() +
                   ", which is not here; edit `directory:` in the tuned file");
}

bool NeedsScratch(const TunedFile& file) {
  return std::ranges::any_of(file.command->Placeholders(), [](const Placeholder& placeholder) {
    return placeholder.knobs.empty() && !placeholder.today;
  });
}

}  // namespace autotune
