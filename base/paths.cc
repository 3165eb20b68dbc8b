#include "base/paths.h"

#include <algorithm>

namespace autotune {

namespace fs = std::filesystem;

fs::path PathIn(const std::string& argument) { return argument.substr(argument.find('=') + 1); }

bool IsWithin(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

}  // namespace autotune
