#include "base/read_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <iconv.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <utility>

#include "base/file_descriptor.h"
#include "base/humanize.h"
#include "base/input_error.h"
#include "base/strings.h"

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

}  // namespace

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
  return ReplaceAll(ReplaceAll(ToUtf8(std::move(bytes), path), "\r\n", "\n"), "\r", "\n");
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

std::string FileStamp(const fs::path& path) {
  struct stat status = {};
  if (stat(path.c_str(), &status) != 0) return "";
  return fmt::format("{} {}.{} ", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

}  // namespace autotune
