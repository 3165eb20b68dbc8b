#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "search/domain/config.h"

namespace autotune {

inline constexpr std::string_view kScratch = "scratch";

// {batch_size}, {batch_size=32}, {accumulation*replicas}, {replicas/nodes}, {global_batch} or
// {scratch}.
struct Placeholder {
  std::string text;                  // As it was written, with its braces.
  std::vector<std::string> knobs;    // Its factors; global_batch stands for three. None: scratch.
  int64_t factor = 1;                // The product of the numbers among them.
  std::optional<std::string> today;  // What follows the `=`.
  bool per_node = false;             // Divided by the nodes.

  bool is_product() const { return knobs.size() > 1 || factor != 1 || per_node; }
  // A knob that the config lacks counts as 1.
  int64_t Product(const Config& config) const;
};

// Text, and the placeholder that follows it.
struct Piece {
  std::string text;
  std::optional<Placeholder> placeholder;
};

// Braces around anything but built-in knobs and `own_knobs` are text, as are ${batch_size} and the
// inner pair of {{batch_size}}. Throws InputError for a near miss.
std::vector<Piece> ParsePlaceholders(std::string_view text,
                                     const std::vector<std::string>& own_knobs);

// The names in arguments that are written as `{name=value}`, and are no knobs.
std::vector<std::string> UnknownPlaceholders(const std::vector<std::string>& arguments,
                                             const std::vector<std::string>& own_knobs);

}  // namespace autotune
