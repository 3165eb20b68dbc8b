#pragma once

#include <netdb.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <memory>
#include <string>
#include <system_error>

namespace autotune {

// The worker shares this header, so it may need no library.

using SocketAddress = std::unique_ptr<addrinfo, void (*)(addrinfo*)>;

// Null for a name that is not known.
inline SocketAddress LookUp(const std::string& host, int port) {
  const addrinfo wanted{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const bool known = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &wanted, &found) == 0;
  return {known ? found : nullptr, freeaddrinfo};
}

// A TCP socket that listens on this address alone, for the caller to close. Port 0 is any that is
// free. Throws std::system_error.
inline int ListenOn(const std::string& address, int port) {
  const SocketAddress own = LookUp(address, port);
  const int listener = own ? socket(own->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0) : -1;
  const int on = 1;
  if (listener >= 0 && setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) == 0 &&
      bind(listener, own->ai_addr, own->ai_addrlen) == 0 && listen(listener, SOMAXCONN) == 0) {
    return listener;
  }
  const int error = own ? errno : EADDRNOTAVAIL;
  if (listener >= 0) close(listener);
  throw std::system_error(error, std::generic_category(), "listening on " + address);
}

}  // namespace autotune
