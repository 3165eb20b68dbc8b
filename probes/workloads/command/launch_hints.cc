#include "probes/workloads/command/launch_hints.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <regex>

#include "base/paths.h"
#include "base/read_file.h"
#include "base/strings.h"

namespace autotune {
namespace {

// The command line, and then each line of the small files that it names.
std::vector<std::string> LinesOf(const Command& command) {
  constexpr double kLongestScript = 1 << 20;
  std::string text = fmt::format("{}", fmt::join(command.arguments, " "));
  for (const std::string& word : command.arguments) {
    const std::filesystem::path path = command.directory / PathIn(word);
    if (std::error_code absent; !std::filesystem::is_regular_file(path, absent)) continue;
    const std::string file = FileBytes(path) < kLongestScript ? ReadIfPresent(path) : "";
    if (file.find('\0') == std::string::npos) text += '\n' + file;
  }
  std::vector<std::string> lines = Split(text, '\n');
  std::erase_if(lines, [](const std::string& line) { return line.starts_with('#'); });
  return lines;
}

bool AnyLineMatches(const Command& command, const char* pattern) {
  const std::regex wanted(pattern);
  return std::ranges::any_of(
      LinesOf(command), [&](const std::string& line) { return std::regex_search(line, wanted); });
}

}  // namespace

bool StartsTorchrun(const Command& command) {
  return std::ranges::any_of(command.arguments, [](const std::string& word) {
    return std::filesystem::path(word).filename().string().starts_with("torchrun") ||
           word == "torch.distributed.run" || word == "torch.distributed.launch";
  });
}

bool FixesRankCount(const Command& command) {
  // Those of torchrun, Accelerate, DeepSpeed, Lightning, mp.spawn and mpirun.
  return AnyLineMatches(command,
                        R"((nproc.per.node|num.processes|num.gpus|devices|gpus|nprocs|-np))"
                        R"(["' =:\[]{1,4}([2-9]|[1-9][0-9]|0, ?1))");
}

EnvironmentChanges OwnRanksEnvironment(const Command& command, const Launcher& launcher) {
  // Lightning takes Slurm's tasks for its ranks, and raises where there is one for several GPUs.
  // This job name is its way to be told that it must start them itself.
  if (launcher.kind != Launcher::kSlurm || StartsTorchrun(command) ||
      !AnyLineMatches(command, "(import|from) (pytorch_)?lightning")) {
    return {};
  }
  return {{"SLURM_JOB_NAME", "bash"}};
}

}  // namespace autotune
