#pragma once

#include <cstdint>
#include <string_view>

// Quantities as people type them. Each function throws InputError, with an example.

namespace autotune {

// "90", "90s", "5m", "1h30m", "2 min", "01:30:00" or "2-12:00:00". Above zero.
double ParseSeconds(std::string_view text);

// "8GiB", "8 GB" (powers of ten), "8G" (of two, as in Slurm), or a count of bytes.
double ParseBytes(std::string_view text);

// A result of that name, 0 or more. Seconds and bytes may have a unit.
double ParseQuantity(std::string_view name, std::string_view text);

// "10%" or "0.1": from 0 up to, but not including, 1.
double ParseFraction(std::string_view text);

// A whole number within the bounds.
int64_t ParseCount(std::string_view text, int64_t least, int64_t most);

}  // namespace autotune
