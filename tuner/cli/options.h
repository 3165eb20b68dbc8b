#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/given.h"
#include "search/domain/finding.h"
#include "search/space/knob_options.h"
#include "tuner/reporting/exports/exports.h"

namespace autotune {

using Setting = Given<std::string>;

// The options of one call as text, by their canonical names. Only this room sees them: the others
// get plain structs. The getters throw InputError with the origin.
class Options {
 public:
  std::string subcommand;
  std::vector<std::string> words;  // What follows --, or a job file's `command`.

  std::vector<Finding> warnings;

  // A knob's own flag and `set` go to the same place. Throws if something is given twice.
  void Add(const std::string& name, const Setting& setting);
  // For an option that may be repeated.
  void Append(const std::string& name, const Setting& setting);
  // Takes from a job file whatever is not set here.
  void FillFrom(Options other);

  bool Has(const std::string& name) const { return values_.contains(name); }
  std::optional<std::string> Text(const std::string& name) const;
  // The same with its origin, for a value that is checked later.
  std::optional<Setting> Typed(const std::string& name) const;
  std::vector<Setting> TypedList(const std::string& name) const;
  std::optional<std::string> OneOf(const std::string& name,
                                   const std::vector<std::string>& choices) const;
  bool Flag(const std::string& name) const;
  std::optional<int64_t> Count(const std::string& name, int64_t least = 1,
                               int64_t most = int64_t{1} << 40) const;
  std::optional<double> Seconds(const std::string& name) const;
  std::optional<double> Bytes(const std::string& name) const;
  std::optional<double> Fraction(const std::string& name) const;

  template <typename Parse>
  auto Parsed(const std::string& name, const Parse& parse) const {
    std::optional<decltype(parse(name))> value;
    if (Has(name)) value = WithOrigin(values_.at(name), parse);
    return value;
  }
  // Each value of a repeated option; a job file's come first.
  template <typename Parse>
  auto List(const std::string& name, const Parse& parse) const {
    std::vector<decltype(parse(name))> values;
    for (const Setting& setting : TypedList(name)) values.push_back(WithOrigin(setting, parse));
    return values;
  }

  // The knobs that have a flag or a `set`, and each knob with each value as it was typed.
  std::vector<std::string> KnobNames() const;
  std::vector<std::pair<std::string, std::string>> TypedKnobValues() const;

  // Those and the baseline, with their origins. The other fields are left open.
  KnobOptions Knobs() const;

  // Throws if any of these options is set.
  void Refuse(const std::vector<std::string>& names, const std::string& reason) const;

 private:
  using Settings = std::map<std::string, Setting>;

  Settings values_;
  Settings knobs_;
  Settings baseline_;
  std::vector<std::pair<std::string, Setting>> lists_;
};

}  // namespace autotune
