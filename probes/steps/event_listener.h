#pragma once

#include <nlohmann/json.hpp>

#include <filesystem>
#include <string>
#include <vector>

#include "base/file_descriptor.h"

namespace autotune {

// autotune's end of the protocol: a Unix socket to which any number of children connect.
class EventListener {
 public:
  explicit EventListener(const std::filesystem::path& path);

  // The lines that have arrived since the last call; one that is not JSON, or over a mebibyte,
  // comes as a discarded value. Does not block.
  std::vector<nlohmann::json> Drain();

  // How many children were connected at the last call of Drain.
  size_t connected() const { return connections_.size(); }

  // Says pause, resume or stop to every child that has connected.
  void Tell(const std::string& word);

 private:
  struct Connection {
    FileDescriptor socket;
    std::string unread;
  };

  FileDescriptor socket_;
  std::vector<Connection> connections_;
};

}  // namespace autotune
