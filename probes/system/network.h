#pragma once

#include <string>
#include <vector>

namespace autotune {

// Each gives an address as numbers. The first two throw InputError.

std::string AddressOfInterface(const std::string& interface);

// The address from which this host would reach the others. Loopback if all of them are this one.
std::string AddressTowards(const std::vector<std::string>& hosts);

// "" for an address that is not this host's.
std::string InterfaceOf(const std::string& address);

struct Endpoint {
  std::string address;
  int port = 0;
};

Endpoint OwnEndOf(int socket);

}  // namespace autotune
