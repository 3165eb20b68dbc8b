#include "probes/files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <iconv.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <system_error>

#include "search/input_error.h"
#include "search/text.h"

namespace autotune {
namespace {

namespace fs = std::filesystem;

// Stops just past the limit, so that /dev/zero is refused too.
bool ReadAll(const fs::path& path, size_t most_bytes, std::string& bytes) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 8192> buffer{};
  while (file && bytes.size() <= most_bytes) {
    const ssize_t count = read(file.get(), buffer.data(), buffer.size());
    if (count <= 0) return count == 0;
    bytes.append(buffer.data(), count);
  }
  return static_cast<bool>(file);
}

std::string ToUtf8(std::string bytes, const fs::path& path) {
  const bool wide = bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
  std::string text(2 * bytes.size(), '\0');
  char* in = bytes.data();
  char* out = text.data();
  size_t in_left = bytes.size();
  size_t out_left = text.size();
  iconv_t converter = iconv_open("UTF-8", wide ? "UTF-16" : "UTF-8");
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  text.resize(text.size() - out_left);
  if (in_left > 0 || text.find('\0') != std::string::npos) {
    const auto line = 1 + std::ranges::count(text.substr(0, text.find('\0')), '\n');
    throw InputError(
        fmt::format("{}:{}: this is not text in UTF-8; save it as UTF-8", path.string(), line));
  }
  return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text;
}

std::string WithUnixLineEnds(const std::string& text) {
  std::string unix_text;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\r' && text[i + 1] == '\n') continue;
    unix_text += text[i] == '\r' ? '\n' : text[i];
  }
  return unix_text;
}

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

FileDescriptor::~FileDescriptor() {
  const int pending = errno;
  if (fd_ >= 0) close(fd_);
  errno = pending;
}

ScratchFolder::ScratchFolder() {
  constexpr size_t kLongestBase = 60;  // A socket's whole path must fit 108 bytes.
  const std::string base = Environment("TMPDIR");
  for (const std::string& parent : {base, std::string("/tmp")}) {
    std::string name = parent + "/autotune-XXXXXX";
    if (parent.starts_with('/') && parent.size() <= kLongestBase && mkdtemp(name.data())) {
      path_ = name;
      return;
    }
  }
  ThrowSystemError("making a folder in /tmp");
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

void ThrowSystemError(const std::string& action) {
  throw std::system_error(errno, std::generic_category(), action);
}

std::string ReadIfPresent(const fs::path& path) {
  std::string bytes;
  return ReadAll(path, kMostFileBytes, bytes) ? bytes : "";
}

std::string ReadUserFile(const fs::path& path, size_t most_bytes) {
  std::string bytes;
  if (!ReadAll(path, most_bytes, bytes)) {
    throw InputError(fmt::format("cannot read {}: {}", path.string(), std::strerror(errno)));
  }
  if (bytes.size() > most_bytes) {
    throw InputError(fmt::format("{} is larger than the limit of {}", path.string(),
                                 FormatBytes(static_cast<double>(most_bytes))));
  }
  return WithUnixLineEnds(ToUtf8(std::move(bytes), path));
}

bool WriteAll(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(fd, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) bytes.remove_prefix(count);
  }
  return true;
}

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

double FileBytes(const fs::path& path) {
  std::error_code absent;
  const uintmax_t size = fs::file_size(path, absent);
  return absent ? 0 : static_cast<double>(size);
}

std::string ReadTail(const fs::path& path, size_t most, size_t& offset) {
  const auto size = static_cast<size_t>(FileBytes(path));
  if (size <= offset) return "";
  std::string bytes(std::min(most, size - offset), '\0');
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  const ssize_t count =
      pread(file.get(), bytes.data(), bytes.size(), static_cast<off_t>(size - bytes.size()));
  bytes.resize(std::max<ssize_t>(0, count));
  offset = size;
  return bytes;
}

fs::path PathIn(const std::string& argument) { return argument.substr(argument.find('=') + 1); }

fs::path OwnProgram() { return fs::read_symlink("/proc/self/exe"); }

fs::path PrivateFolder() { return OwnProgram().parent_path().parent_path() / "lib/autotune"; }

std::string FileStamp(const fs::path& path) {
  struct stat status = {};
  if (stat(path.c_str(), &status) != 0) return "";
  return fmt::format("{} {}.{} ", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

std::string Environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace autotune
