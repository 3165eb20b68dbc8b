#include "probes/workloads/command/readiness.h"

#include <unistd.h>

#include <filesystem>
#include <vector>

#include <fmt/format.h>

#include "base/environment.h"
#include "base/input_error.h"
#include "base/strings.h"

namespace autotune {

void RequireProgram(const Command& command) {
  const std::string& program = command.arguments.front();
  std::vector<std::string> folders{"."};
  if (program.find('/') == std::string::npos) {
    const auto own = command.environment.find("PATH");
    folders = Split(own != command.environment.end() ? own->second : Environment("PATH"), ':');
  }
  for (const std::string& folder : folders) {
    const std::filesystem::path path = command.directory / folder / program;
    std::error_code absent;
    if (std::filesystem::is_regular_file(path, absent) && access(path.c_str(), X_OK) == 0) return;
  }
  const bool wants_shell = program.find_first_of(" =") != std::string::npos;
  throw InputError(fmt::format(
      "cannot start '{}': no such program{}", program,
      wants_shell ? ". No shell reads the command: give each word apart, and variables with --env"
                  : ""));
}

std::optional<Sandbox> ChooseSandbox(const SandboxOptions& options, const Command& example,
                                     const std::string& other_hosts_problem) {
  if (options.allows_writes) return std::nullopt;
  Sandbox sandbox(example, options.kept);
  const std::string& problem = sandbox.problem().empty() ? other_hosts_problem : sandbox.problem();
  if (problem.empty()) return sandbox;
  const std::string cause = fmt::format(
      "there is no sandbox here: {}. "
      "Without one, each probe writes checkpoints and logs as a real run does, and may "
      "overwrite yours.",
      problem);
  if (options.agrees && options.agrees(cause)) return std::nullopt;
  throw InputError(cause +
                   " Point its output at {scratch}, a throw-away folder, and give --allow-writes");
}

}  // namespace autotune
