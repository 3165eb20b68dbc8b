#include "probes/steps/event_listener.h"

#include <sys/socket.h>
#include <sys/un.h>

#include <optional>

namespace autotune {

EventListener::EventListener(const std::filesystem::path& path)
    : socket_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
  const sockaddr_un address = detail::LineSocket::AddressOf(path);
  if (!socket_ ||
      bind(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) != 0 ||
      listen(socket_.get(), SOMAXCONN) != 0) {
    ThrowSystemError("listening on " + path.string());
  }
}

std::vector<nlohmann::json> EventListener::Drain() {
  constexpr size_t kMostAtOnce = size_t{1} << 20;  // A flood must not keep the deadlines waiting.
  for (int accepted = 0;
       (accepted = accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
    connections_.emplace_back(accepted);
  }
  std::vector<nlohmann::json> events;
  for (detail::LineSocket& connection : connections_) {
    for (size_t bytes = 0; bytes < kMostAtOnce;) {
      const std::optional<std::string> line = connection.Receive(/*wait=*/false);
      if (!line) break;
      bytes += line->size() + 1;
      events.push_back(nlohmann::json::parse(*line, nullptr, false));
    }
  }
  std::erase_if(connections_, std::not_fn(&detail::LineSocket::is_open));
  return events;
}

void EventListener::SendToAll(const std::string& line) const {
  for (const detail::LineSocket& connection : connections_) connection.Send(line);
}

}  // namespace autotune
