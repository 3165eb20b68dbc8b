#include "tuner/commands/tuned_command.h"

#include <algorithm>

#include "search/input_error.h"
#include "tuner/output/terminal.h"

namespace autotune {

TunedFile OpenTunedFile(const Options& options) {
  const auto path = options.Text("file");
  if (!path) {
    throw InputError("name the tuned file, as in: autotune " + options.command + " tuned.yaml");
  }
  TunedFile file = ReadTunedFile(*path);
  for (const Finding& warning : file.warnings) Warn(warning);
  return file;
}

Command TunedCommand(const TunedFile& file, const std::vector<Gpu>& gpus,
                     const std::filesystem::path& scratch) {
  return Instantiate(*file.command, file.config, gpus, {scratch, /*is_probe=*/false});
}

bool NeedsScratch(const TunedFile& file) {
  return std::ranges::any_of(file.command->Placeholders(), [](const Placeholder& placeholder) {
    return placeholder.knobs.empty() && !placeholder.today;
  });
}

}  // namespace autotune
