#include "probes/system/sandbox/sandbox.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <regex>

#include "base/environment.h"
#include "base/input_error.h"
#include "base/names.h"
#include "base/paths.h"
#include "base/read_file.h"
#include "base/scratch_folder.h"
#include "base/strings.h"
#include "base/write_file.h"
#include "probes/system/sandbox/caches.h"
#include "probes/system/sandbox/read_only.h"
#include "probes/system/sandbox/redirect/tracer.h"

namespace autotune {
namespace {

namespace fs = std::filesystem;
using Means = Sandbox::Means;

std::vector<Means> MeansToTry(bool has_shared_folder) {
  const std::string chosen = Environment("AUTOTUNE_SANDBOX");
  if (chosen.empty() && has_shared_folder)
    return {Means::kRedirect, Means::kOverlay, Means::kReadOnly};
  if (chosen.empty()) return {Means::kOverlay, Means::kRedirect, Means::kReadOnly};
  const std::vector<std::string> names{"overlay", "redirect", "read-only"};
  const auto found = std::ranges::find(names, chosen);
  if (found == names.end()) throw InputError(UnknownName("AUTOTUNE_SANDBOX", chosen, names));
  return {static_cast<Means>(found - names.begin())};
}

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

Sandbox::Paths MadeFolders(const Sandbox::Paths& paths, const fs::path& directory) {
  Sandbox::Paths folders;
  for (const fs::path& path : paths) {
    std::error_code error;
    fs::create_directories(directory / path, error);
    if (const fs::path real = fs::canonical(directory / path, error); !error)
      folders.push_back(real);
  }
  return folders;
}

// Within /dev/shm, so that it is as fast and as small as the real one. "" if there is none.
fs::path MakeOwnSharedMemory(const std::string& group) {
  const fs::path folder = fs::path("/dev/shm") / group;
  return mkdir(folder.c_str(), S_IRWXU) == 0 || errno == EEXIST ? folder : fs::path();
}

}  // namespace

Sandbox::Sandbox(const Command& example, const Paths& kept)
    : kept_(kept), places_(Places(example)) {
  std::error_code absent;
  const Obstacles found = FindObstacles(places_, fs::canonical(example.directory, absent));
  for (const Means means : MeansToTry(!found.shared_folder.empty())) {
    const std::string obstacle = Try(means);
    if (obstacle.empty()) break;
    obstacles_.push_back(obstacle);
    means_.reset();
  }
  if (!means_) return;
  if (means_ == Means::kRedirect && obstacles_.empty() && !found.shared_folder.empty()) {
    obstacles_.push_back(
        fmt::format("an overlay cannot write to {}, which has another owner or group",
                    found.shared_folder.string()));
  }
  real_ = LibraryCaches(example);
  real_.insert(real_.end(), kept.begin(), kept.end());
  real_ = MadeFolders(real_, example.directory);
  if (means_ == Means::kOverlay) std::ranges::copy(found.sockets, std::back_inserter(real_));
}

// A container or an emulated kernel may refuse or ignore any part, so the whole is tried on a file.
std::string Sandbox::Try(Means means) {
  constexpr double kSeconds = 30;
  means_ = means;
  if (means == Means::kOverlay) return overlay_.emplace(places_).problem();
  const ScratchFolder users;
  const ScratchFolder scratch;
  ReplaceFile(users.path() / "file", "old");
  const char* script =
      means == Means::kRedirect
          ? "printf new >>file && mv file moved && ! test -e file && grep -q oldnew moved"
          : "! (echo new >>file) 2>/dev/null";
  const Captured tried = Capture(
      Around({{"sh", "-c", script}, {}, users.path()}, scratch.path(), scratch.path().filename()),
      kSeconds);
  if (tried.succeeded && ReadIfPresent(users.path() / "file") == "old") return "";
  return fmt::format(
      "{} ({})",
      means == Means::kRedirect ? "writes cannot be redirected" : "they cannot be denied",
      tried.succeeded ? "a test file changed" : Split(tried.output, '\n').front());
}

void Sandbox::AddCache(const fs::path& folder) {
  std::ranges::copy(MadeFolders({folder}, {}), std::back_inserter(real_));
}

std::string Sandbox::problem() const {
  return means_ ? "" : fmt::format("{}", fmt::join(obstacles_, "; "));
}

std::string Sandbox::Describe() const {
  const std::string cause =
      obstacles_.empty() ? "" : fmt::format(", since {}", fmt::join(obstacles_, " and "));
  const char* beyond = "the caches of libraries, folders given to --keep, and servers";
  if (means_ == Means::kOverlay) {
    return fmt::format(
        "what your script writes during probes goes to an overlay, and is thrown away. Not "
        "covered: {}.",
        beyond);
  }
  if (means_ == Means::kRedirect) {
    return fmt::format(
        "probes' writes are redirected to copies that are thrown away{}. Not covered: {}.", cause,
        beyond);
  }
  return fmt::format(
      "your files are read-only to probes{}, so point the script's output at {{scratch}}. Not "
      "covered: permissions and times of files, /dev/shm, {}.",
      cause, beyond);
}

std::string Sandbox::DoubtAbout(const std::string& failure) const {
  const char* errors =
      means_ == Means::kRedirect
          ? "Operation not permitted|ptrace|io_uring"
          : "Read-only file system|Permission denied|Invalid cross-device|Value too large for|"
            "Connection refused|Operation not permitted";
  if (!std::regex_search(failure, std::regex(errors))) return "";
  return fmt::format(
      "If the command runs by itself, autotune's sandbox is the cause. {}Give --keep FOLDER for a "
      "folder that it must really reach, or --allow-writes to do without the sandbox.",
      means_ == Means::kOverlay ? "AUTOTUNE_SANDBOX=redirect chooses one that has fewer limits. "
                                : "");
}

Command Sandbox::Around(Command command, const fs::path& scratch, const std::string& group) const {
  const fs::path own = fs::canonical(scratch);
  Paths real = real_;
  real.push_back(own);
  const fs::path shared_memory = MakeOwnSharedMemory(group);
  command.leftovers.push_back(shared_memory);
  if (means_ == Means::kOverlay && overlay_) return overlay_->Around(command, real, shared_memory);
  real.insert(real.end(), {"/dev", "/proc", "/sys"});
  if (means_ == Means::kRedirect) {
    const bool shares_segments = std::ranges::count(places_, fs::path("/dev/shm")) == 0;
    command.enter = std::bind_front(
        EnterRedirection,
        ShadowTree::Options{own / kCopiesName, shared_memory, real, shares_segments});
  } else {
    command.environment["TMPDIR"] = own;
    command.enter = std::bind_front(EnterReadOnly, real);
  }
  return command;
}

}  // namespace autotune
