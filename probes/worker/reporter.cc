#include "probes/worker/reporter.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <iostream>
#include <string_view>
#include <system_error>

namespace autotune::worker {

Reporter::Reporter() {
  const char* path = std::getenv(protocol::kSocketVariable);
  if (path == nullptr) return;
  sockaddr_un address{.sun_family = AF_UNIX};
  std::string_view(path).copy(address.sun_path, sizeof(address.sun_path) - 1);
  socket_ = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (socket_ < 0 ||
      connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof(address)) != 0) {
    throw std::system_error(errno, std::generic_category(), std::string("connecting to ") + path);
  }
}

Reporter::~Reporter() {
  if (socket_ >= 0) close(socket_);
}

void Reporter::Send(const nlohmann::json& event) {
  const std::string line =
      event.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
  if (socket_ < 0) {
    std::cout << line << std::flush;
    return;
  }
  for (std::string_view rest = line; !rest.empty() && !stopped_;) {
    const ssize_t sent = send(socket_, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent >= 0) {
      rest.remove_prefix(sent);
    } else if (errno != EINTR) {
      stopped_ = true;
    }
  }
}

bool Reporter::MayContinue() {
  while (socket_ >= 0 && !stopped_) {
    std::array<char, 256> buffer{};
    const ssize_t count = recv(socket_, buffer.data(), buffer.size(), paused_ ? 0 : MSG_DONTWAIT);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0 && errno == EAGAIN) break;
    if (count <= 0) {
      stopped_ = true;
      break;
    }
    unread_.append(buffer.data(), count);
    for (size_t end = 0; (end = unread_.find('\n')) != std::string::npos;) {
      const std::string word = unread_.substr(0, end);
      unread_.erase(0, end + 1);
      if (word == protocol::kPause) paused_ = true;
      if (word == protocol::kResume) paused_ = false;
      if (word == protocol::kStop) stopped_ = true;
    }
  }
  return !stopped_;
}

}  // namespace autotune::worker
