#include "probes/ranks/cluster/link.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <netinet/tcp.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <random>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "base/strings.h"
#include "probes/system/sockets.h"

namespace autotune {

Link::Link(FileDescriptor socket) : socket_(std::move(socket)) {
  const int on = 1;
  setsockopt(socket_.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
}

void Link::Send(const nlohmann::json& message) {
  std::string bytes;
  nlohmann::json::to_msgpack(message, bytes);
  Queue(bytes);
}

void Link::Queue(const std::string& bytes) {
  const uint32_t size = htonl(static_cast<uint32_t>(bytes.size()));
  unsent_.append(reinterpret_cast<const char*>(&size), sizeof(size)).append(bytes);
  last_sent_ = {};
}

std::vector<nlohmann::json> Link::Receive() {
  constexpr double kBetweenSigns = 0.5;
  constexpr int kMostReads = 64;  // A flood must not keep the deadlines waiting.
  if (closed()) return {};
  if (last_sent_.Seconds() > kBetweenSigns) Queue("");
  if (!unsent_.empty()) {
    const ssize_t sent =
        send(socket_.get(), unsent_.data(), unsent_.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent > 0) unsent_.erase(0, sent);
  }
  std::array<char, 16384> buffer{};
  for (int reads = 0; reads < kMostReads; ++reads) {
    const ssize_t count = recv(socket_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
    if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR)) socket_ = FileDescriptor();
    if (count <= 0) break;
    unread_.append(buffer.data(), count);
    last_heard_ = {};
  }
  std::vector<nlohmann::json> messages;
  std::string_view rest = unread_;
  for (uint32_t size = 0; rest.size() >= sizeof(size); rest.remove_prefix(sizeof(size) + size)) {
    std::memcpy(&size, rest.data(), sizeof(size));
    size = ntohl(size);
    if (rest.size() < sizeof(size) + size) break;
    if (size > 0) messages.push_back(nlohmann::json::from_msgpack(rest.substr(sizeof(size), size)));
  }
  unread_.erase(0, unread_.size() - rest.size());
  return messages;
}

AgentListener::AgentListener(const std::string& address) : socket_(ListenOn(address, 0)) {
  fcntl(socket_.get(), F_SETFL, O_NONBLOCK);
  std::random_device random;
  for (int word = 0; word < 4; ++word) token_ += fmt::format("{:08x}", random());
}

std::string AgentListener::Credentials() const {
  const Endpoint own = OwnEndOf(socket_.get());
  return fmt::format("{},{},{}", own.address, own.port, token_);
}

std::vector<Link> AgentListener::Accept() {
  while (FileDescriptor accepted{accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC)}) {
    callers_.push_back({std::move(accepted)});
  }
  std::vector<Link> links;
  for (auto& [socket, shown, waiting] : callers_) {
    std::string more(token_.size() - shown.size(), '\0');
    const ssize_t count = recv(socket.get(), more.data(), more.size(), MSG_DONTWAIT);
    if (count > 0) shown.append(more, 0, count);
    if (shown == token_) {
      links.emplace_back(std::move(socket));
    } else if (count == 0 || shown.size() == token_.size() || waiting.Seconds() > kSilenceSeconds) {
      socket = FileDescriptor();
    }
  }
  std::erase_if(callers_, [](const Caller& caller) { return !caller.socket; });
  return links;
}

Link ConnectToParent(const std::string& invitation) {
  const std::vector<std::string> parts = Split(invitation, ',');
  if (parts.size() != 3)
    throw std::runtime_error("the agent is for autotune to start, through srun or mpirun");
  const SocketAddress other = LookUp(parts[0], std::stoi(parts[1]));
  FileDescriptor own(other ? socket(other->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0) : -1);
  const timeval patience{.tv_sec = static_cast<time_t>(kSilenceSeconds)};
  if (!own || setsockopt(own.get(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience)) != 0 ||
      connect(own.get(), other->ai_addr, other->ai_addrlen) != 0 ||
      !WriteAll(own.get(), parts[2])) {
    if (errno == EINPROGRESS) errno = ETIMEDOUT;
    ThrowSystemError(
        fmt::format("connecting to {} port {} (is there a firewall, or another --interface?)",
                    parts[0], parts[1]));
  }
  return Link(std::move(own));
}

}  // namespace autotune
