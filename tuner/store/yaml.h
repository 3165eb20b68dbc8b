#pragma once

#include <yaml-cpp/yaml.h>

#include <map>
#include <string>

#include "tuner/store/documents.h"

namespace autotune {

// One document, which is a mapping. Throws InputError, with `name` and the line.
YAML::Node ParseYamlMap(const std::string& text, const std::string& name);

// Unquoted numbers, booleans and nulls get their types. Throws InputError for a repeated key, and
// for aliases that blow the document up.
Json YamlToJson(const YAML::Node& node, const std::string& name);

// `comments` go above the top-level keys that they are listed under.
std::string JsonToYaml(const Json& document, const std::map<std::string, std::string>& comments);

}  // namespace autotune
