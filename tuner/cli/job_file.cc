#include "tuner/cli/job_file.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "probes/files.h"
#include "search/input_error.h"
#include "tuner/cli/option_table.h"
#include "tuner/store/yaml.h"

namespace autotune {
namespace {

std::string ScalarText(const YAML::Node& node, const std::string& origin) {
  if (!node.IsScalar()) {
    throw InputError(origin + (node.IsNull() ? ": the value is missing" : ": expected one value"));
  }
  return node.Scalar();
}

// [32, 64] says the same as 32,64.
std::string ListText(const YAML::Node& node, const std::string& origin) {
  if (!node.IsSequence()) return ScalarText(node, origin);
  std::vector<std::string> items;
  for (const YAML::Node& item : node) items.push_back(ScalarText(item, origin));
  return fmt::format("{}", fmt::join(items, ","));
}

// From {a: 1, b: 2}, from [a=1, b=2] or from a=1.
std::vector<std::string> Assignments(const YAML::Node& node, const std::string& origin) {
  if (!node.IsMap() && !node.IsSequence()) return {ScalarText(node, origin)};
  std::vector<std::string> assignments;
  for (const auto& item : node) {
    assignments.push_back(node.IsMap()
                              ? ScalarText(item.first, origin) + "=" + ListText(item.second, origin)
                              : ScalarText(item, origin));
  }
  return assignments;
}

OptionSpec FindOption(const std::string& key, const std::string& place) {
  const std::string name = CanonicalName(key.starts_with("--") ? key.substr(2) : key);
  if (name == "job") throw InputError(place + ": a job file cannot name another");
  if (name == "format") throw InputError(place + ": this is a tuned file, not a job file");
  std::vector<std::string> names;
  for (const OptionSpec& spec : OptionTable()) {
    if (spec.name == name) return spec;
    names.push_back(spec.name);
  }
  throw InputError(place + ": " + UnknownName("option", key, names));
}

}  // namespace

Options ReadJobFile(const std::filesystem::path& path, const std::string& command) {
  const YAML::Node root = ParseYamlMap(ReadUserFile(path), path.string());
  Options options;
  for (const auto& entry : root) {
    const std::string place = fmt::format("{}:{}", path.string(), entry.first.Mark().line + 1);
    const OptionSpec spec = FindOption(ScalarText(entry.first, place), place);
    if (!spec.AppliesTo(command)) continue;
    const std::string origin = place + ": " + spec.name;
    if (spec.repeats()) {
      for (const std::string& text : Assignments(entry.second, origin)) {
        options.Add(spec.name, {text, origin});
      }
    } else if (FindKnob(spec.name) != nullptr) {
      options.Add(spec.name, {ListText(entry.second, origin), origin});
    } else {
      options.Add(spec.name, {ScalarText(entry.second, origin), origin});
    }
  }
  return options;
}

}  // namespace autotune
