#pragma once

#include <nlohmann/json.hpp>

#include <string>
#include <vector>

#include "base/file_descriptor.h"
#include "base/stopwatch.h"
#include "probes/system/network.h"

namespace autotune {

// After so long without a sign of life, either end gives the other up.
inline constexpr double kSilenceSeconds = 10;

// The TCP connection between autotune and its agent on a host. It carries MessagePack, since paths
// and output need not be UTF-8. No call blocks.
class Link {
 public:
  explicit Link(FileDescriptor socket);

  void Send(const nlohmann::json& message);
  // The messages since the last call. It also sends the signs of life, so call it often.
  std::vector<nlohmann::json> Receive();

  bool closed() const { return !socket_; }
  double silent_seconds() const { return last_heard_.Seconds(); }
  Endpoint own_end() const { return OwnEndOf(socket_.get()); }

 private:
  void Queue(const std::string& bytes);

  FileDescriptor socket_;
  std::string unsent_;
  std::string unread_;
  Stopwatch last_heard_;
  Stopwatch last_sent_;
};

// Listens on one address, for as long as a probe or a roll call lasts. Nothing that a caller sends
// is parsed before it has shown the random token of the invitation.
class AgentListener {
 public:
  explicit AgentListener(const std::string& address);

  // All that ConnectToParent needs. It holds no quotes or line breaks.
  std::string Credentials() const;
  // Those that have shown the token since the last call.
  std::vector<Link> Accept();

 private:
  struct Caller {
    FileDescriptor socket;
    std::string shown;
    Stopwatch waiting;
  };

  FileDescriptor socket_;
  std::string token_;
  std::vector<Caller> callers_;
};

// Throws std::runtime_error.
Link ConnectToParent(const std::string& invitation);

}  // namespace autotune
