#include "search/domain/config.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/strings.h"
#include "search/domain/knobs.h"

namespace autotune {

Value ParseValue(std::string_view text) {
  constexpr double kLargestExact = 9e15;
  const std::optional<double> number = ParseNumber(text);
  if (!number || std::abs(*number) > kLargestExact) return std::string(text);
  if (*number == std::round(*number)) return static_cast<int64_t>(*number);
  return *number;
}

std::string ToString(const Value& value) {
  return std::visit([](const auto& held) { return fmt::format("{}", held); }, value);
}

std::optional<double> ToNumber(const Value& value) {
  if (const auto* whole = std::get_if<int64_t>(&value)) return static_cast<double>(*whole);
  if (const auto* real = std::get_if<double>(&value)) return *real;
  return std::nullopt;
}

int64_t Count(const Config& config, std::string_view knob, int64_t if_absent) {
  const auto found = config.find(knob);
  const int64_t* count = found == config.end() ? nullptr : std::get_if<int64_t>(&found->second);
  return count != nullptr ? *count : if_absent;
}

std::string Text(const Config& config, std::string_view knob) {
  const auto found = config.find(knob);
  return found == config.end() ? "" : ToString(found->second);
}

int64_t GlobalBatch(const Config& config) {
  return Count(config, "batch_size") * Count(config, "accumulation") * Count(config, "replicas");
}

int64_t DevicesUsed(const Config& config) {
  int64_t devices = Count(config, "replicas");
  for (const char* knob : {"tensor_parallel", "pipeline_parallel"}) {
    devices *= std::clamp<int64_t>(Count(config, knob), 1, 1 << 20);
  }
  return devices;
}

int64_t PerNode(int64_t count, const Config& config) {
  const int64_t nodes = Count(config, "nodes");
  return (count + nodes - 1) / nodes;
}

std::vector<std::string> KnobsInOrder(const Config& config) {
  std::vector<std::string> names;
  for (const Knob& knob : BuiltInKnobs()) {
    if (config.contains(knob.name)) names.push_back(knob.name);
  }
  for (const auto& [name, value] : config) {
    if (FindKnob(name) == nullptr) names.push_back(name);
  }
  return names;
}

std::string ToString(const Config& config) {
  std::string text;
  for (const std::string& name : KnobsInOrder(config)) {
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", name, Text(config, name));
  }
  return text;
}

Config Difference(const Config& config, const Config& other) {
  Config changed;
  for (const auto& [name, value] : config) {
    const auto found = other.find(name);
    if (found == other.end() || found->second != value) changed[name] = value;
  }
  return changed;
}

}  // namespace autotune
