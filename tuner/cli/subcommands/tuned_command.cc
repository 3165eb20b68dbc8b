#include "tuner/cli/subcommands/tuned_command.h"

#include <algorithm>

#include "tuner/reporting/terminal/terminal.h"

namespace autotune {

TunedFile OpenTunedFile(const Options& options) {
  const auto path = options.Text("file");
  if (!path) {
    throw InputError("name the tuned file, as in: autotune " + options.subcommand + " tuned.yaml");
  }
  TunedFile file = ReadTunedFile(*path);
  for (const Finding& warning : file.warnings) Warn(warning);
  return file;
}

Command TunedCommand(const TunedFile& file, const std::vector<Gpu>& gpus,
                     const std::filesystem::path& scratch) {
  return Instantiate(*file.command, file.config, gpus, {scratch, /*is_probe=*/false});
}

size_t GpusNeeded(const TunedFile& file) {
  const Json& hardware = file.document["hardware"];
  const size_t tuned_with = hardware.value("gpus", Json::array()).size();
  if (tuned_with == 0 && hardware.value("device", "") != "cuda") return 0;
  const bool by_replicas = tuned_with == 0 || !file.command || file.command->replicas_choose_gpus;
  return by_replicas ? PerNode(DevicesUsed(file.config), file.config) : tuned_with;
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
