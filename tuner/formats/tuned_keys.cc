#include "tuner/formats/tuned_keys.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "base/fields.h"
#include "base/input_error.h"
#include "base/names.h"
#include "base/units.h"
#include "search/domain/knobs.h"
#include "tuner/formats/tune_record.h"
#include "tuner/formats/values.h"

namespace autotune {
namespace {

using Keys = std::vector<std::string>;

// Gives the value the type that the key's readers expect. A number may have been quoted.
void TidyValue(const std::string& key, Json& value) {
  const auto is_among = [&](const Keys& keys) { return std::ranges::count(keys, key) > 0; };
  const auto to_number = [&](Json& number) {
    if (!number.is_number()) number = Number(ParseQuantity(key, AsTyped(number)));
  };
  if (key.ends_with("_seconds") || key.ends_with("_bytes") || key.ends_with("_per_second") ||
      is_among({"cpus", "cores", "ratio"})) {
    to_number(value);
  } else if (key == "interval") {
    if (!value.is_array() || value.size() != 2) throw InputError("interval must be [low, high]");
    std::ranges::for_each(value, to_number);
  } else if (is_among({"device", "status", "cpu_model", "name"}) && !value.is_string()) {
    throw InputError(fmt::format("{} must be text, not {}", key, Dump(value)));
  }
}

}  // namespace

void TidyTunedEntry(const std::string& place, std::string& key, Json& value) {
  static const std::map<std::string, Keys> kKeysByPlace = KeysByPlace<TuneRecord>();
  const auto known = kKeysByPlace.find(place);
  // Only a record is kept in these places, and people may add their own notes to it.
  const bool is_open = place.ends_with("/versions") || place == "/surrogate" ||
                       place.starts_with("/scaling/") || place.starts_with("/hardware/cluster/");
  if (known == kKeysByPlace.end() || is_open) return;
  const std::string typed = std::exchange(key, CanonicalName(key));
  if (std::ranges::count(known->second, key) == 0) {
    if (place.empty() && FindReservedKnob(key) != nullptr)
      throw InputError("unknown key '" + typed + "'; knobs go under `config:`");
    throw InputError(UnknownName("key", typed, known->second));
  }
  TidyValue(key, value);
}

}  // namespace autotune
