#pragma once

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

// Throws std::system_error for errno.
[[noreturn]] void ThrowSystemError(const std::string& action);

// False on an error, which errno then holds.
bool WriteAll(int fd, std::string_view bytes);

// Gives each standard stream that is closed /dev/null, since the next file or socket to be opened
// would otherwise take its number.
void OpenClosedStreams();

}  // namespace autotune
