#pragma once

#include <yaml-cpp/yaml.h>

#include <filesystem>
#include <functional>
#include <map>
#include <string>

#include "base/json.h"

namespace autotune {

// One document, which is a mapping. Throws InputError, with `name` and the line.
YAML::Node ParseYamlMap(const std::string& text, const std::string& name);

YAML::Node ReadYamlMap(const std::filesystem::path& path);

// May change an entry of a mapping, or throw InputError. `place` is the keys above it, in their
// canonical form, as in "/best/config".
using EntryRule = std::function<void(const std::string& place, std::string& key, Json& value)>;

// Unquoted numbers, booleans and nulls get their types. Errors get `name` and the line.
Json YamlToJson(const YAML::Node& node, const std::string& name, const EntryRule& rule = {});

// `comments` go above the top-level keys that they are listed under.
std::string JsonToYaml(const Json& document, const std::map<std::string, std::string>& comments);

}  // namespace autotune
