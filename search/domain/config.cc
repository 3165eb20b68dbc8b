#include "search/domain/config.h"

#include <variant>

namespace autotune {

int64_t Count(const Config& config, KnobName knob, int64_t if_absent) {
  const auto found = config.find(knob);
  const int64_t* count = found == config.end() ? nullptr : std::get_if<int64_t>(&found->second);
  return count != nullptr ? *count : if_absent;
}

std::string Text(const Config& config, KnobName knob) {
  const auto found = config.find(knob);
  return found == config.end() ? "" : ToString(found->second);
}

Config Difference(const Config& config, const Config& other) {
  Config changed;
  for (const auto& [name, value] : config) {
    const auto found = other.find(name);
    if (found == other.end() || found->second != value) changed[name] = value;
  }
  return changed;
}

Config With(Config config, const Config& changes) {
  for (const auto& [knob, value] : changes) config[knob] = value;
  return config;
}

}  // namespace autotune
