#include "base/write_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/file_descriptor.h"
#include "base/input_error.h"

namespace autotune {

namespace {

namespace fs = std::filesystem;

[[noreturn]] void ThrowUnwritable(const fs::path& path, int error) {
  throw InputError(fmt::format("cannot write {}: {}", path.string(), std::strerror(error)));
}

// A device or a pipe, such as /dev/null, is written into and never replaced.
bool IsSpecial(const fs::path& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored);
}

fs::path FollowLinks(const fs::path& path) {
  std::error_code error;
  const fs::path target = fs::weakly_canonical(path, error);
  return error ? path : target;
}

fs::path TemporaryBeside(const fs::path& path) {
  return path.parent_path() / fmt::format(".autotune-{}.tmp", getpid());
}

}  // namespace

void RequireWritable(const fs::path& path) {
  std::error_code ignored;
  if (path.filename().empty() || fs::is_directory(path, ignored)) ThrowUnwritable(path, EISDIR);
  if (access(path.c_str(), W_OK) != 0 && errno != ENOENT) ThrowUnwritable(path, errno);
  if (IsSpecial(path)) return;
  const fs::path temporary = TemporaryBeside(FollowLinks(path));
  const FileDescriptor file(open(temporary.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
  const bool written = file && WriteAll(file.get(), "\n");
  const int error = errno;
  unlink(temporary.c_str());
  if (!written) ThrowUnwritable(path, error);
}

void ReplaceFile(const fs::path& path, std::string_view content) {
  if (IsSpecial(path)) {
    const FileDescriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    if (!file || !WriteAll(file.get(), content)) ThrowUnwritable(path, errno);
    return;
  }
  const fs::path target = FollowLinks(path);
  const fs::path temporary = TemporaryBeside(target);
  const FileDescriptor file(
      open(temporary.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  struct stat earlier = {};
  if (file && stat(target.c_str(), &earlier) == 0) fchmod(file.get(), earlier.st_mode);
  if (!file || !WriteAll(file.get(), content) || fsync(file.get()) != 0 ||
      rename(temporary.c_str(), target.c_str()) != 0) {
    const int error = errno;
    unlink(temporary.c_str());
    ThrowUnwritable(path, error);
  }
}

}  // namespace autotune
