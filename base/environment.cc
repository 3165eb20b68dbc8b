#include "base/environment.h"

#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>

namespace autotune {

std::string Environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

EnvironmentChanges WholeEnvironment() {
  EnvironmentChanges found;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view setting = *entry;
    const size_t equals = setting.find('=');
    if (equals != std::string_view::npos)
      found.emplace(setting.substr(0, equals), setting.substr(equals + 1));
  }
  return found;
}

bool IsVariableName(std::string_view name) {
  const auto fits = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  return !name.empty() && std::isdigit(static_cast<unsigned char>(name.front())) == 0 &&
         std::ranges::all_of(name, fits);
}

}  // namespace autotune
