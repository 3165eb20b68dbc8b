#include "probes/system/network.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <ifaddrs.h>
#include <net/if.h>

#include <algorithm>
#include <array>
#include <memory>
#include <set>

#include "base/file_descriptor.h"
#include "base/input_error.h"
#include "probes/system/sockets.h"

namespace autotune {
namespace {

Endpoint ToEndpoint(const sockaddr* address) {
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  const socklen_t size = address->sa_family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6);
  if (getnameinfo(address, size, host.data(), host.size(), port.data(), port.size(),
                  NI_NUMERICHOST | NI_NUMERICSERV) != 0) {
    return {};
  }
  return {host.data(), std::stoi(port.data())};
}

struct OwnAddress {
  std::string interface;
  std::string address;
  bool loopback = false;
};

// Of the interfaces that are up, IPv4 first. Link-local ones mean nothing to another host.
std::vector<OwnAddress> OwnAddresses() {
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) ThrowSystemError("listing the network interfaces");
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(first, freeifaddrs);
  std::vector<OwnAddress> found;
  for (const int family : {AF_INET, AF_INET6}) {
    for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
      if (entry->ifa_addr == nullptr || entry->ifa_addr->sa_family != family ||
          (entry->ifa_flags & IFF_UP) == 0)
        continue;
      const std::string address = ToEndpoint(entry->ifa_addr).address;
      if (address.find('%') != std::string::npos) continue;
      found.push_back({entry->ifa_name, address, (entry->ifa_flags & IFF_LOOPBACK) != 0});
    }
  }
  return found;
}

std::set<std::string> InterfacesOf(const std::vector<OwnAddress>& addresses) {
  std::set<std::string> names;
  for (const OwnAddress& own : addresses) names.insert(own.interface);
  return names;
}

}  // namespace

std::string AddressOfInterface(const std::string& interface) {
  const std::vector<OwnAddress> addresses = OwnAddresses();
  const auto found = std::ranges::find(addresses, interface, &OwnAddress::interface);
  if (found != addresses.end()) return found->address;
  throw InputError(fmt::format("--interface {} is not up with an address; those that are: {}",
                               interface, fmt::join(InterfacesOf(addresses), ", ")));
}

std::string AddressTowards(const std::vector<std::string>& hosts) {
  constexpr int kAnyPort = 9;
  size_t here = 0;
  for (const std::string& host : hosts) {
    const SocketAddress other = LookUp(host.substr(host.find('@') + 1), kAnyPort);
    if (!other) continue;
    const std::string address = ToEndpoint(other->ai_addr).address;
    if (address.starts_with("127.") || !InterfaceOf(address).empty()) {
      ++here;
      continue;
    }
    // Connecting a datagram socket chooses a route, and sends nothing.
    const FileDescriptor route(socket(other->ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0));
    if (connect(route.get(), other->ai_addr, other->ai_addrlen) == 0)
      return OwnEndOf(route.get()).address;
  }
  if (here == hosts.size()) return "127.0.0.1";
  // Only the launcher knows these names, as with an alias of SSH's.
  std::vector<OwnAddress> addresses = OwnAddresses();
  std::erase_if(addresses, [](const OwnAddress& own) { return own.loopback; });
  const std::set<std::string> interfaces = InterfacesOf(addresses);
  if (interfaces.size() == 1) return addresses.front().address;
  throw InputError(fmt::format(
      "no route to {} is known here; name the interface with --interface ({})",
      fmt::join(hosts, ", "),
      interfaces.empty() ? "none is up" : fmt::format("{}", fmt::join(interfaces, ", "))));
}

std::string InterfaceOf(const std::string& address) {
  const std::vector<OwnAddress> addresses = OwnAddresses();
  const auto found = std::ranges::find(addresses, address, &OwnAddress::address);
  return found != addresses.end() ? found->interface : "";
}

Endpoint OwnEndOf(int socket) {
  sockaddr_storage own{};
  socklen_t size = sizeof(own);
  if (getsockname(socket, reinterpret_cast<sockaddr*>(&own), &size) != 0)
    ThrowSystemError("reading a socket's address");
  return ToEndpoint(reinterpret_cast<const sockaddr*>(&own));
}

}  // namespace autotune
