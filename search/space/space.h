#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "search/domain/config.h"
#include "search/domain/knob_names.h"
#include "search/domain/value.h"

namespace autotune {

struct Dimension {
  std::string name;
  std::vector<Value> levels;  // In order of first appearance.
};

// The configs that a search may try, all over the same knobs, packed as indices of levels.
class Space {
 public:
  Space() = default;
  explicit Space(const std::vector<Config>& configs);

  // `in_between`: it has a size that lies between the doublings of a range.
  void Add(const Config& config, bool in_between = false);

  size_t size() const { return in_between_.size(); }
  const std::vector<Dimension>& dimensions() const { return dimensions_; }
  // Null if the configs lack the knob.
  const Dimension* FindDimension(KnobName knob) const;
  bool in_between(size_t index) const { return in_between_[index]; }
  std::span<const uint32_t> levels(size_t index) const;

  Config At(size_t index) const;
  std::optional<size_t> Find(const Config& config) const;

 private:
  std::vector<Dimension> dimensions_;
  std::vector<std::map<Value, uint32_t>> level_of_;
  std::vector<uint32_t> levels_;
  std::vector<bool> in_between_;
};

}  // namespace autotune
