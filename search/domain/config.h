#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "search/domain/knob_names.h"
#include "search/domain/value.h"

namespace autotune {

// A map whose keys are knobs. It takes a KnobName wherever std::map takes a key, so a string
// literal in a knob's place does not compile.
template <typename T>
class ByKnob : public std::map<std::string, T, std::less<>> {
  using Map = std::map<std::string, T, std::less<>>;

 public:
  ByKnob() = default;
  ByKnob(std::initializer_list<std::pair<KnobName, T>> entries) {
    for (const auto& [knob, value] : entries) try_emplace(knob, value);
  }

  bool contains(KnobName knob) const { return Map::contains(knob.view()); }
  size_t count(KnobName knob) const { return Map::count(knob.view()); }
  auto find(KnobName knob) const { return Map::find(knob.view()); }
  const T& at(KnobName knob) const { return Map::at(knob.str()); }
  T& operator[](KnobName knob) { return Map::operator[](knob.str()); }
  auto try_emplace(KnobName knob, const T& value) { return Map::try_emplace(knob.str(), value); }
  auto emplace(KnobName knob, T value) = delete;
  size_t erase(KnobName knob) { return Map::erase(knob.str()); }
};

// A value for each knob.
using Config = ByKnob<Value>;

// The knob's value if that is a whole number, and else `if_absent`.
int64_t Count(const Config& config, KnobName knob, int64_t if_absent = 1);

// The knob's value as text; "" if the config lacks the knob.
std::string Text(const Config& config, KnobName knob);

// The entries of `config` that `other` lacks or has another value for.
Config Difference(const Config& config, const Config& other);

// `config` with every entry of `changes`.
Config With(Config config, const Config& changes);

}  // namespace autotune
