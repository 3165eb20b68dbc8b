#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

namespace autotune {

class FileDescriptor {
 public:
  explicit FileDescriptor(int fd = -1) : fd_(fd) {}
  FileDescriptor(FileDescriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~FileDescriptor();

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_;
};

// A private folder that is removed with all that it holds.
class ScratchFolder {
 public:
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

// Throws std::system_error for errno.
[[noreturn]] void ThrowSystemError(const std::string& action);

// For files of the system, which may be absent or vanish: "" then.
std::string ReadIfPresent(const std::filesystem::path& path);

inline constexpr size_t kMostFileBytes = size_t{64} << 20;

// A file that the user wrote, as UTF-8 with Unix line ends. Throws InputError.
std::string ReadUserFile(const std::filesystem::path& path, size_t most_bytes);

// False on an error, which errno then holds.
bool WriteAll(int fd, std::string_view bytes);

// Throws InputError unless ReplaceFile could write here. Changes nothing.
void RequireWritable(const std::filesystem::path& path);

// All or nothing: a failure leaves the earlier file as it was. Throws InputError.
void ReplaceFile(const std::filesystem::path& path, std::string_view content);

// 0 if it is not there.
double FileBytes(const std::filesystem::path& path);

// At most the last `most` bytes, and none before `offset`, which moves to the file's end.
std::string ReadTail(const std::filesystem::path& path, size_t most, size_t& offset);

// Changes when the file does. "" if it is not there.
std::string FileStamp(const std::filesystem::path& path);

// The path that an argument may name: all of it, or what follows its `=`.
std::filesystem::path PathIn(const std::string& argument);

std::filesystem::path OwnProgram();
// Where an installation keeps what is its own. A build tree has no such folder.
std::filesystem::path PrivateFolder();

// "" if the variable is not set.
std::string Environment(const char* name);

}  // namespace autotune
