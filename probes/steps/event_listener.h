#pragma once

#include <nlohmann/json.hpp>

#include <filesystem>
#include <string>
#include <vector>

#include "autotune/steps.h"
#include "base/file_descriptor.h"

namespace autotune {

// autotune's end of the protocol: a Unix socket to which any number of ranks connect.
class EventListener {
 public:
  explicit EventListener(const std::filesystem::path& path);

  // The events that have arrived since the last call. A line that is not JSON comes as a discarded
  // value. Does not block.
  std::vector<nlohmann::json> Drain();

  // How many ranks were connected at the last call of Drain.
  size_t connected() const { return connections_.size(); }

  void SendToAll(const std::string& line) const;

 private:
  FileDescriptor socket_;
  std::vector<detail::LineSocket> connections_;
};

}  // namespace autotune
