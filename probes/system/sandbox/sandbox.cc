#include "probes/system/sandbox/sandbox.h"

#include <unistd.h>

#include <algorithm>

#include "base/paths.h"
#include "base/strings.h"
#include "probes/system/installation.h"
#include "probes/system/sandbox/caches.h"
#include "probes/system/sandbox/mount_plan.h"

namespace autotune {
namespace {

namespace fs = std::filesystem;

// The folders that a job is sure to write to, if it writes at all.
Sandbox::Paths Places(const Command& command) {
  std::vector<std::string> words = command.arguments;
  for (const auto& [name, value] : command.environment) words.push_back(value);
  words.insert(words.end(), {".", VariableOf(command, "HOME"), TemporaryFolder(command)});
  Sandbox::Paths places;
  for (const std::string& word : words) {
    std::error_code error;
    fs::path path = fs::weakly_canonical(command.directory / PathIn(word), error);
    while (path.has_relative_path() && !fs::is_directory(path, error)) path = path.parent_path();
    if (path.has_relative_path() && access(path.c_str(), W_OK) == 0) places.push_back(path);
  }
  return places;
}

std::string Bubblewrap() {
  if (std::string chosen = Environment("AUTOTUNE_BWRAP"); !chosen.empty()) return chosen;
  for (const fs::path& own : {PrivateFolder() / "bin/bwrap", fs::path(BUILD_BWRAP)}) {
    if (access(own.c_str(), X_OK) == 0) return own;
  }
  return "bwrap";
}

std::vector<std::string> BubblewrapCall(const std::vector<Mount>& mounts) {
  std::vector<std::string> arguments{Bubblewrap(), "--die-with-parent"};
  for (const Mount& mount : mounts) {
    std::ranges::copy(mount.BubblewrapArguments(), std::back_inserter(arguments));
  }
  return arguments;
}

// "" if a command runs with these mounts.
std::string Attempt(const std::vector<Mount>& mounts) {
  constexpr double kSeconds = 30;
  Command command{BubblewrapCall(mounts)};
  command.arguments.insert(command.arguments.end(), {"--", "true"});
  const Captured tried = Capture(command, kSeconds);
  return tried.succeeded ? "" : Split(tried.output, '\n').front();
}

}  // namespace

Sandbox::Sandbox(const Command& example, const Paths& kept) : kept_(kept) {
  std::vector<Mount> mounts = PlanMounts(Places(example));
  if (!Attempt(mounts).empty()) {
    // Some file systems take no overlay. They stay read-only, which will not do for the job's own.
    for (Mount& mount : mounts) {
      if (mount.kind != Mount::kOverlay) continue;
      const std::string refusal = Attempt({{Mount::kReadOnly, "/"}, mount});
      if (!refusal.empty()) mount.kind = Mount::kReadOnly;
      if (IsWithin(example.directory, mount.path)) problem_ = refusal;
    }
    if (problem_.empty()) problem_ = Attempt(mounts);
    if (!problem_.empty()) return;
  }
  const auto keep = [&](const fs::path& path) {
    std::error_code error;
    fs::create_directories(path, error);
    if (const fs::path real = fs::canonical(path, error); !error) {
      mounts.push_back({Mount::kReal, real});
    }
  };
  for (const fs::path& cache : LibraryCaches(example)) keep(cache);
  const auto exposes_job = [&](const Mount& mount) {
    return mount.kind == Mount::kReal && IsWithin(example.directory, mount.path);
  };
  if (std::ranges::any_of(mounts, exposes_job)) {
    mounts.push_back({Mount::kOverlay, example.directory});
  }
  for (const fs::path& path : kept) keep(example.directory / path);
  arguments_ = BubblewrapCall(mounts);
}

Command Sandbox::Around(Command command, const fs::path& scratch) const {
  std::vector<std::string> arguments = arguments_;
  const fs::path real = fs::canonical(scratch);
  arguments.insert(arguments.end(), {"--bind", real, real, "--chdir", command.directory, "--"});
  command.arguments.insert(command.arguments.begin(), arguments.begin(), arguments.end());
  return command;
}

}  // namespace autotune
