#include "tuner/cli/job_file.h"

#include <set>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/given.h"
#include "base/input_error.h"
#include "base/names.h"
#include "base/shell_words.h"
#include "search/domain/knobs.h"
#include "tuner/cli/option_table.h"
#include "tuner/formats/yaml.h"

namespace autotune {
namespace {

std::string ScalarText(const YAML::Node& node, const std::string& origin) {
  // Without quotes, YAML reads a placeholder as a mapping.
  if (node.IsMap() && node.size() == 1 && node.begin()->second.IsNull() &&
      node.Style() == YAML::EmitterStyle::Flow) {
    return "{" + node.begin()->first.Scalar() + "}";
  }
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

// A list of arguments, or one line of them.
std::vector<std::string> ArgumentsOf(const YAML::Node& node, const std::string& origin) {
  if (node.IsNull()) return {};
  if (!node.IsSequence()) return WithOrigin(Setting{ScalarText(node, origin), origin}, SplitWords);
  std::vector<std::string> words;
  for (const YAML::Node& item : node) words.push_back(ScalarText(item, origin));
  return words;
}

// From {precision: {bf16: [--amp], fp32: []}}, or as the flag has them.
std::vector<std::string> Meanings(const YAML::Node& node, const std::string& origin) {
  if (!node.IsMap()) return Assignments(node, origin);
  std::vector<std::string> meanings;
  for (const auto& knob : node) {
    if (!knob.second.IsMap()) throw InputError(origin + ": expected knob: {value: [arguments]}");
    for (const auto& value : knob.second) {
      meanings.push_back(fmt::format("{}:{}={}", ScalarText(knob.first, origin),
                                     ScalarText(value.first, origin),
                                     ShellWords(ArgumentsOf(value.second, origin))));
    }
  }
  return meanings;
}

void AddEntry(const OptionSpec& spec, const YAML::Node& node, const std::string& origin,
              Options& options) {
  if (spec.is_list()) {
    for (const std::string& text : (spec.name == "map" ? Meanings : Assignments)(node, origin)) {
      options.Append(spec.name, {text, origin});
    }
  } else if (spec.repeats()) {
    for (const std::string& text : Assignments(node, origin))
      options.Add(spec.name, {text, origin});
  } else if (spec.value == "ARGS") {
    options.Add(spec.name, {ShellWords(ArgumentsOf(node, origin)), origin});
  } else {
    options.Add(spec.name,
                {(FindKnob(spec.name) != nullptr || spec.name == "model" || spec.name == "hosts"
                      ? ListText
                      : ScalarText)(node, origin),
                 origin});
  }
}

OptionSpec FindOption(const std::string& key, const std::string& place) {
  const std::string name = CanonicalName(key.starts_with("--") ? key.substr(2) : key);
  if (name == "job") throw InputError(place + ": a job file cannot name another");
  if (name == "format") throw InputError(place + ": this is a tuned file, not a job file");
  std::vector<std::string> names{"command"};
  for (const OptionSpec& spec : OptionTable()) {
    if (spec.name == name) return spec;
    names.push_back(spec.name);
  }
  throw InputError(place + ": " + UnknownName("option", key, names));
}

}  // namespace

Options ReadJobFile(const std::filesystem::path& path, const std::string& command) {
  const YAML::Node root = ReadYamlMap(path);
  Options options;
  std::set<std::string> keys;
  for (const auto& entry : root) {
    const std::string place = fmt::format("{}:{}", path.string(), entry.first.Mark().line + 1);
    const std::string key = ScalarText(entry.first, place);
    if (!keys.insert(CanonicalName(key)).second)
      throw InputError(fmt::format("{}: {} is given twice", place, CanonicalName(key)));
    if (CanonicalName(key) == "command") {
      options.words = ArgumentsOf(entry.second, place + ": command");
      continue;
    }
    const OptionSpec spec = FindOption(key, place);
    if (spec.AppliesTo(command)) AddEntry(spec, entry.second, place + ": " + spec.name, options);
  }
  return options;
}

}  // namespace autotune
