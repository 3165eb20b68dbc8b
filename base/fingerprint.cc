#include "base/fingerprint.h"

#include <fmt/format.h>

#include <cstdint>

namespace autotune {

std::string Fingerprint(std::string_view text) {
  uint64_t hash = 0xcbf29ce484222325;  // FNV-1a
  for (const unsigned char c : text) hash = (hash ^ c) * 0x100000001b3;
  return fmt::format("{:016x}", hash);
}

}  // namespace autotune
