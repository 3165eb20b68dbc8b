#include <cstdio>
#include <filesystem>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/input_error.h"
#include "base/json.h"
#include "base/write_file.h"
#include "probes/system/knob_environment.h"
#include "probes/workloads/command/routing.h"
#include "probes/workloads/common/hardware_record.h"
#include "search/domain/config.h"
#include "search/domain/knob_names.h"
#include "search/space/rules.h"
#include "tuner/cli/options.h"
#include "tuner/cli/subcommands/open_tuned_file.h"
#include "tuner/cli/subcommands/outputs.h"
#include "tuner/cli/subcommands/subcommands.h"
#include "tuner/formats/tuned_command.h"
#include "tuner/formats/tuned_file.h"
#include "tuner/formats/values.h"
#include "tuner/reporting/exports/exports.h"
#include "tuner/reporting/terminal/print.h"

namespace autotune {
namespace {

ExportSource SourceOf(const TunedFile& file, const std::filesystem::path& path) {
  const HardwareRecord& hardware = file.record.hardware;
  ExportSource source{.config = file.config,
                      .workload = file.record.workload,
                      .device = hardware.device,
                      .file = std::filesystem::absolute(path).lexically_normal(),
                      .cpus = hardware.cpus > 0 ? hardware.cpus : CpusUsed(file.config, {}),
                      .gpus = GpusNeeded(file),
                      .host_memory_bytes = file.best.host_memory_bytes};
  if (file.command) {
    source.command = TunedCommand(file, {}, "autotune-run");
    source.command.environment.erase(kSwitchesVariable);  // It means nothing without the hook.
    source.user_command = file.command;
    return source;
  }
  if (file.config.contains(knob::kThreads)) {
    source.command.environment = ThreadEnvironment(Count(file.config, knob::kThreads));
  }
  source.command.environment.merge(AllocatorEnvironment(Text(file.config, knob::kAllocator)));
  return source;
}

}  // namespace

int RunExport(const Options& options) {
  std::vector<std::string> names;
  for (const ExportTarget& target : ExportTargets()) names.push_back(target.name);
  const auto name = options.OneOf("to", names);
  if (!name) throw InputError(fmt::format("export needs --to {}", fmt::join(names, "|")));
  const auto output = options.Text("output");
  if (output)
    RequireOutput(*output, "an export to " + *name, std::bind_front(IsExportTo, *name), options);
  const TunedFile file = OpenTunedFile(options);

  ExportSource source = SourceOf(file, options.Text("file").value_or(""));
  source.allowed = options.Text("allow").value_or("");
  const Export result = ExportTo(*name, source);
  for (const auto& [setting, advice] : result.not_expressed) {
    Warn({"not_expressed", fmt::format("{} cannot express {}: {}.", *name, setting, advice)});
  }
  if (output) ReplaceFile(*output, result.text);
  if (options.Flag("json")) {
    Json document = {{"format", kFormat},
                     {"to", *name},
                     {"text", result.text},
                     {"not_expressed", Json::array()}};
    for (const auto& [setting, advice] : result.not_expressed) {
      document["not_expressed"].push_back({{"setting", setting}, {"message", advice}});
    }
    Print(stdout, Dump(document, 2) + '\n');
  } else if (!output) {
    // It is for a program to read, so every byte stays as it is.
    const std::string text = IsFancy(stdout) ? Printable(result.text) : result.text;
    std::fwrite(text.data(), 1, text.size(), stdout);
    std::fflush(stdout);
  }
  return kExitDone;
}

}  // namespace autotune
