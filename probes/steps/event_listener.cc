#include "probes/steps/event_listener.h"

#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <utility>

namespace autotune {

EventListener::EventListener(const std::filesystem::path& path)
    : socket_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.string().copy(address.sun_path, sizeof(address.sun_path) - 1);
  if (!socket_ ||
      bind(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) != 0 ||
      listen(socket_.get(), SOMAXCONN) != 0) {
    ThrowSystemError("listening on " + path.string());
  }
}

std::vector<nlohmann::json> EventListener::Drain() {
  constexpr size_t kMostAtOnce = size_t{1} << 20;  // A flood must not keep the deadlines waiting.
  while (FileDescriptor accepted{accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC)}) {
    connections_.push_back({std::move(accepted), ""});
  }
  std::vector<nlohmann::json> events;
  std::array<char, 16384> buffer{};
  for (auto& [socket, unread] : connections_) {
    while (unread.size() < kMostAtOnce) {
      const ssize_t count = recv(socket.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
      if (count == 0) socket = FileDescriptor();
      if (count <= 0) break;
      unread.append(buffer.data(), count);
    }
    size_t start = 0;
    for (size_t end = 0; (end = unread.find('\n', start)) != std::string::npos; start = end + 1) {
      events.push_back(nlohmann::json::parse(unread.substr(start, end - start), nullptr, false));
    }
    unread.erase(0, start);
    if (unread.size() >= kMostAtOnce) {
      events.emplace_back(nlohmann::json::value_t::discarded);
      unread.clear();
    }
  }
  std::erase_if(connections_, [](const Connection& connection) { return !connection.socket; });
  return events;
}

void EventListener::Tell(const std::string& word) {
  const std::string line = word + '\n';
  for (const Connection& connection : connections_) {
    send(connection.socket.get(), line.data(), line.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
  }
}

}  // namespace autotune
