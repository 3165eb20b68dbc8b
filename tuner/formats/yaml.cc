#include "tuner/formats/yaml.h"

#include <algorithm>
#include <cctype>
#include <set>
#include <sstream>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "base/input_error.h"
#include "base/names.h"
#include "base/read_file.h"
#include "base/strings.h"
#include "search/domain/value.h"
#include "tuner/formats/values.h"
#include "tuner/formats/yaml_limits.h"

namespace autotune {
namespace {

Json ScalarToJson(const YAML::Node& node) {
  const std::string& text = node.Scalar();
  if (node.Tag() == "!") return text;  // It was quoted.
  if (Lower(text) == "true" || Lower(text) == "false") return Lower(text) == "true";
  return ToJson(ParseValue(text));
}

Json NodeToJson(const YAML::Node& node, const std::string& place, const std::string& name,
                const EntryRule& rule) {
  if (node.IsScalar()) return ScalarToJson(node);
  Json json = node.IsMap() ? Json::object() : node.IsSequence() ? Json::array() : Json();
  for (const auto& item : node) {
    if (node.IsSequence()) {
      json.push_back(NodeToJson(item, place, name, rule));
      continue;
    }
    std::string key = item.first.Scalar();
    Json value =
        NodeToJson(item.second, place + '/' + CanonicalName(key.substr(0, 100)), name, rule);
    try {
      if (rule) rule(place, key, value);
      if (json.contains(key)) throw InputError(key + " is given twice");
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}:{}: {}", name, item.first.Mark().line + 1, error.what()));
    }
    json[key] = std::move(value);
  }
  return json;
}

// Anything but a simple word is quoted, so that no version of YAML reads it as another type.
void EmitText(YAML::Emitter& out, const std::string& text) {
  static const std::set<std::string> kTyped{"true", "false", "yes",  "no",  "on", "off",
                                            "y",    "n",     "null", "nan", "inf"};
  const auto in_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  const bool word = !text.empty() && std::isalpha(static_cast<unsigned char>(text.front())) != 0 &&
                    std::ranges::all_of(text, in_word) && !kTyped.contains(Lower(text));
  if (!word) out << YAML::DoubleQuoted;
  out << text;
}

void Emit(YAML::Emitter& out, const Json& json, int depth) {
  const bool flat = std::ranges::none_of(json, &Json::is_structured);
  if (json.is_structured() && (json.empty() || (flat && depth > 1))) out << YAML::Flow;
  if (json.is_object()) {
    out << YAML::BeginMap;
    for (const auto& [key, value] : json.items()) {
      EmitText(out, key);
      Emit(out, value, depth + 1);
    }
    out << YAML::EndMap;
  } else if (json.is_array()) {
    out << YAML::BeginSeq;
    for (const Json& item : json) Emit(out, item, item.is_object() ? depth : depth + 1);
    out << YAML::EndSeq;
  } else if (json.is_string()) {
    EmitText(out, json);
  } else if (json.is_null()) {
    out << YAML::Null;
  } else {
    std::string text = json.dump();
    // YAML 1.1 reads 1e-05 as text.
    if (json.is_number() && text.find('.') == std::string::npos &&
        text.find('e') != std::string::npos) {
      text.insert(text.find('e'), ".0");
    }
    out << text;
  }
}

// The causes that yaml-cpp's own message does not name.
void RefuseWhatWasPasted(const std::string& text, const std::string& name) {
  std::istringstream lines(text);
  int number = 1;
  for (std::string line; std::getline(lines, line); ++number) {
    const size_t indent = line.find_first_not_of(" \t");
    if (indent == std::string::npos || line[indent] == '#') continue;
    if (line.starts_with("```")) {
      throw InputError(fmt::format("{}:{}: this is the fence of a Markdown code block; take it out",
                                   name, number));
    }
    const bool has_tab = line.find('\t') < indent;
    if (has_tab || line.find(":\u00a0") != std::string::npos) {
      throw InputError(fmt::format("{}:{}: YAML needs plain spaces, and this line has {}", name,
                                   number, has_tab ? "a tab in front" : "a no-break space"));
    }
  }
}

}  // namespace

YAML::Node ParseYamlMap(const std::string& text, const std::string& name) {
  std::vector<YAML::Node> documents;
  try {
    RequireModestYaml(text, name);
    documents = YAML::LoadAll(text);
  } catch (const YAML::Exception& error) {
    RefuseWhatWasPasted(text, name);
    throw InputError(
        fmt::format("{}:{}: not valid YAML: {}", name, error.mark.line + 1, error.msg));
  }
  const auto is_present = [](const YAML::Node& document) { return !document.IsNull(); };
  const auto root = std::ranges::find_if(documents, is_present);
  if (std::ranges::count_if(documents, is_present) != 1 || !root->IsMap()) {
    RefuseWhatWasPasted(text, name);
    throw InputError(name + ": expected one YAML document of `name: value` lines");
  }
  return *root;
}

YAML::Node ReadYamlMap(const std::filesystem::path& path) {
  return ParseYamlMap(ReadUserFile(path, kMostYamlBytes), path.string());
}

Json YamlToJson(const YAML::Node& node, const std::string& name, const EntryRule& rule) {
  return NodeToJson(node, "", name, rule);
}

std::string JsonToYaml(const Json& document, const std::map<std::string, std::string>& comments) {
  std::string text;
  for (const auto& [key, value] : document.items()) {
    if (comments.contains(key)) {
      if (!text.empty()) text += '\n';
      for (const std::string& line : Split(comments.at(key), '\n')) text += "# " + line + '\n';
    }
    YAML::Emitter out;
    Emit(out, Json::object({{key, value}}), 0);
    text += std::string(out.c_str()) + '\n';
  }
  return text;
}

}  // namespace autotune
