#pragma once

#include <chrono>
#include <string>
#include <vector>

// libtorch exports ProcessGroupGloo but ships none of the Gloo headers that its header includes.
// These declarations are all that the header needs to parse. No object of these types is ever
// made or touched on this side: the library constructs the backend's members and its vtable.
// NOLINTBEGIN(readability-identifier-naming)
namespace gloo {

class Context {
 public:
  void setTimeout(std::chrono::milliseconds timeout);
};

namespace transport {
class Device;
class UnboundBuffer {
 public:
  virtual ~UnboundBuffer() = default;
};
}  // namespace transport

namespace rendezvous {
class Store {
 public:
  virtual ~Store() = default;
  virtual void set(const std::string& key, const std::vector<char>& value) = 0;
  virtual std::vector<char> get(const std::string& key) = 0;
  virtual void wait(const std::vector<std::string>& keys) = 0;
  virtual void wait(const std::vector<std::string>& keys,
                    const std::chrono::milliseconds& timeout) = 0;
};
}  // namespace rendezvous

}  // namespace gloo
// NOLINTEND(readability-identifier-naming)
