#include "probes/system/sandbox/overlay.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <iterator>

#include "base/environment.h"

#include "base/read_file.h"
#include "base/strings.h"
#include "probes/system/installation.h"

namespace autotune {
namespace {

namespace fs = std::filesystem;

std::string Bubblewrap() {
  if (std::string chosen = Environment("AUTOTUNE_BWRAP"); !chosen.empty()) return chosen;
  for (const fs::path& own : {PrivateFolder() / "bin/bwrap", fs::path(BUILD_BWRAP)}) {
    if (access(own.c_str(), X_OK) == 0) return own;
  }
  return "bwrap";
}

void AddMounts(const std::vector<Mount>& mounts, std::vector<std::string>& arguments) {
  for (const Mount& mount : mounts) {
    std::ranges::copy(mount.BubblewrapArguments(), std::back_inserter(arguments));
  }
}

// "" if a command runs with these mounts.
std::string RefusalOf(const std::vector<Mount>& mounts) {
  constexpr double kSeconds = 30;
  Command command{{Bubblewrap()}};
  AddMounts(mounts, command.arguments);
  command.arguments.insert(command.arguments.end(), {"--", "true"});
  const Captured tried = Capture(command, kSeconds);
  return tried.succeeded ? "" : Split(tried.output, '\n').front();
}

// bubblewrap's own words blame the kernel's settings, whatever refused it.
std::string WhyNoNamespace(const std::string& refusal) {
  const auto is_set = [](const std::string& setting, std::string_view value) {
    return Trim(ReadIfPresent("/proc/sys/" + setting)) == value;
  };
  if (refusal.starts_with("cannot start")) return "bubblewrap is not installed";
  if (!refusal.starts_with("bwrap:")) return fmt::format("{} does not work", Bubblewrap());
  if (is_set("kernel/apparmor_restrict_unprivileged_userns", "1")) {
    return "AppArmor keeps user namespaces from bubblewrap";
  }
  if (is_set("user/max_user_namespaces", "0") || is_set("kernel/unprivileged_userns_clone", "0")) {
    return "user namespaces are switched off";
  }
  const bool is_filtered =
      ReadIfPresent("/proc/self/status").find("Seccomp:\t2") != std::string::npos;
  return is_filtered ? "this container allows no namespaces" : refusal;
}

std::string WhyNoOverlay(const fs::path& folder, const std::string& refusal) {
  if (refusal.find("Unknown option") != std::string::npos) return "bubblewrap is older than 0.11";
  return fmt::format("{} is on a file system ({}) that takes no overlay", folder.string(),
                     FileSystemOf(folder));
}

// A segment is linked into the probe's own folder where that is allowed, since a mount cannot be
// removed. OpenMP removes the segment that a dead process left under its id, and tries for ever.
std::vector<Mount> LinkOrMount(const std::vector<Mount>& planned, const fs::path& shared_memory) {
  constexpr size_t kMostMounts = 200;  // Hosts gather thousands of segments that were left behind.
  std::vector<Mount> mounts;
  for (const Mount& mount : planned) {
    const fs::path name = shared_memory / mount.path.filename();
    const bool is_linked = mount.kind == Mount::kReal &&
                           (link(mount.path.c_str(), name.c_str()) == 0 || errno == EEXIST);
    if (!is_linked && (mount.kind == Mount::kOverlay || mounts.size() < kMostMounts)) {
      mounts.push_back(mount);
    }
  }
  return mounts;
}

}  // namespace

Overlay::Overlay(const Paths& places) : places_(places), mounts_(PlanMounts(places)) {
  if (RefusalOf(mounts_).empty()) return;
  const Mount all{Mount::kReadOnly, "/"};
  if (const std::string refusal = RefusalOf({all}); !refusal.empty()) {
    problem_ = WhyNoNamespace(refusal);
    return;
  }
  // A script may write to a folder that only it knows of, so none can be left read-only.
  for (const Mount& mount : mounts_) {
    const std::string refusal = mount.kind == Mount::kOverlay ? RefusalOf({all, mount}) : "";
    if (refusal.empty()) continue;
    problem_ = WhyNoOverlay(mount.path, refusal);
    return;
  }
  problem_ = RefusalOf(mounts_);
}

Command Overlay::Around(Command command, const Paths& real, const fs::path& shared_memory) const {
  std::vector<std::string> arguments{Bubblewrap(), "--die-with-parent"};
  AddMounts(mounts_, arguments);
  if (!shared_memory.empty()) {
    arguments.insert(arguments.end(), {"--bind", shared_memory, "/dev/shm"});
    AddMounts(LinkOrMount(PlanSharedMemory(places_), shared_memory), arguments);
  }
  for (const fs::path& folder : real) AddMounts({{Mount::kReal, folder}}, arguments);
  arguments.insert(arguments.end(), {"--chdir", command.directory, "--"});
  command.arguments.insert(command.arguments.begin(), arguments.begin(), arguments.end());
  return command;
}

}  // namespace autotune
