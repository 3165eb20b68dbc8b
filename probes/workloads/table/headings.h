#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace autotune {

// What a table's column holds.
enum class Role : uint8_t {
  kKnob,
  kOwnKnob,
  kGlobalBatch,
  kResult,
  kStatus,
  kMessage,
  kRunTime,  // Of a whole run or an epoch, which does not tell the speed.
  kScore,    // Such as a loss. With words in its cells, it is a knob after all.
  kLabel,
};

// The results that are no field of a Measurement.
inline constexpr const char* kStepsPerSecond = "steps_per_second";
inline constexpr const char* kTokensPerSecond = "tokens_per_second";

struct Column {
  std::string heading;  // As it is written.
  Role role = Role::kOwnKnob;
  std::string name;          // Of the knob or the result.
  bool is_exact = false;     // The heading is that name, but for its case and its spaces.
  std::string unit;          // Of the cells that are plain numbers, such as "ms" or "GiB".
  bool is_for_each = false;  // It is a rate of each device, or the replicas of each node.
};

// What the heading alone says of its column.
Column ReadHeading(std::string_view heading);

}  // namespace autotune
