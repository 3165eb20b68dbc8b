#pragma once

#include <string>
#include <string_view>

namespace autotune {

// A short name for a text, the same in every release.
std::string Fingerprint(std::string_view text);

}  // namespace autotune
