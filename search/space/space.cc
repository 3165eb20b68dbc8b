#include "search/space/space.h"

#include <algorithm>

#include "search/domain/knobs.h"

namespace autotune {

Space::Space(const std::vector<Config>& configs) {
  for (const Config& config : configs) Add(config);
}

void Space::Add(const Config& config, bool in_between) {
  if (size() == 0) {
    for (const std::string& name : KnobsInOrder(config)) dimensions_.push_back({name, {}});
    level_of_.resize(dimensions_.size());
  }
  for (size_t d = 0; d < dimensions_.size(); ++d) {
    Dimension& dimension = dimensions_[d];
    const Value& value = config.at(dimension.name);
    const auto [level, is_new] = level_of_[d].try_emplace(value, dimension.levels.size());
    if (is_new) dimension.levels.push_back(value);
    levels_.push_back(level->second);
  }
  in_between_.push_back(in_between);
}

const Dimension* Space::FindDimension(KnobName knob) const {
  const auto found = std::ranges::find(dimensions_, knob.view(), &Dimension::name);
  return found != dimensions_.end() ? &*found : nullptr;
}

std::span<const uint32_t> Space::levels(size_t index) const {
  return std::span(levels_).subspan(index * dimensions_.size(), dimensions_.size());
}

Config Space::At(size_t index) const {
  Config config;
  for (size_t d = 0; d < dimensions_.size(); ++d) {
    config[dimensions_[d].name] = dimensions_[d].levels[levels(index)[d]];
  }
  return config;
}

std::optional<size_t> Space::Find(const Config& config) const {
  if (config.size() != dimensions_.size()) return std::nullopt;
  std::vector<uint32_t> wanted;
  for (size_t d = 0; d < dimensions_.size(); ++d) {
    const auto value = config.find(dimensions_[d].name);
    if (value == config.end() || !level_of_[d].contains(value->second)) return std::nullopt;
    wanted.push_back(level_of_[d].at(value->second));
  }
  for (size_t index = 0; index < size(); ++index) {
    if (std::ranges::equal(levels(index), wanted)) return index;
  }
  return std::nullopt;
}

}  // namespace autotune
