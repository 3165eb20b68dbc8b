#pragma once

#include <string>
#include <string_view>

namespace autotune {

// Three significant digits.
std::string FormatNumber(double number);
// "2.30 GiB"
std::string FormatBytes(double bytes);
// "840 ms", "12.5 s" or "3.20 h"
std::string FormatSeconds(double seconds);
// "1 probe", "2 probes"
std::string Plural(size_t count, std::string_view noun);

}  // namespace autotune
