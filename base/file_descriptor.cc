#include "base/file_descriptor.h"

#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace autotune {

FileDescriptor::~FileDescriptor() {
  const int pending = errno;
  if (fd_ >= 0) close(fd_);
  errno = pending;
}

void ThrowSystemError(const std::string& action) {
  throw std::system_error(errno, std::generic_category(), action);
}

bool WriteAll(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(fd, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) bytes.remove_prefix(count);
  }
  return true;
}

}  // namespace autotune
