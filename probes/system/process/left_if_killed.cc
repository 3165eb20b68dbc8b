#include "probes/system/process/left_if_killed.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

#include "probes/system/process/descendants.h"

namespace autotune {
namespace {

// While PyTorch builds an extension it holds a file named lock open, and others wait for as long as
// that exists.
bool IsBuildLock(const OpenFile& file) {
  if (file.path.filename() != "lock") return false;
  std::error_code absent;
  const bool is_of_build =
      std::filesystem::exists(file.path.parent_path() / "build.ninja", absent) ||
      std::ranges::count(file.path, "torch_extensions") > 0;
  return is_of_build && std::filesystem::equivalent(file.descriptor, file.path, absent);
}

}  // namespace

std::vector<std::filesystem::path> LeftIfKilled(pid_t root) {
  std::vector<std::filesystem::path> files;
  for (const pid_t pid : Descendants(root).List()) {
    // The OpenMP runtimes of LLVM and Intel, which conda's PyTorch uses, note each process there.
    files.emplace_back(fmt::format("/dev/shm/__KMP_REGISTERED_LIB_{}_{}", pid, getuid()));
    for (const OpenFile& file : OpenFiles(pid)) {
      if (IsBuildLock(file)) files.push_back(file.path);
    }
  }
  return files;
}

}  // namespace autotune
