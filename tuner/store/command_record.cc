#include "tuner/store/command_record.h"

#include <algorithm>
#include <cstdlib>
#include <set>

#include "search/input_error.h"
#include "search/text.h"

namespace autotune {
namespace {

bool IsSecret(const std::string& name, const std::string& value, const UserCommand& command) {
  static const std::set<std::string> kWords{"token", "secret", "password",   "passwd",      "pass",
                                            "key",   "apikey", "credential", "credentials", "auth"};
  const bool has_knob = ParsePlaceholders(value, command.own_knobs).size() > 1;
  const size_t host = value.find("://");
  const bool has_login =
      host != std::string::npos && value.find('@', host) < value.find('/', host + 3);
  return !has_knob && (has_login || std::ranges::any_of(Split(Lower(name), '_'), [](auto& word) {
                         return kWords.contains(word);
                       }));
}

// People who edit the file leave the quotes off numbers.
std::vector<std::string> WordsFromJson(const Json& json) {
  if (!json.is_array()) throw InputError("expected a list of arguments, not " + Dump(json));
  std::vector<std::string> words;
  for (const Json& word : json) {
    if (word.is_structured()) throw InputError("put quotes around the argument " + Dump(word));
    words.push_back(word.is_string() ? word.get<std::string>() : Dump(word));
  }
  return words;
}

}  // namespace

Json ToJson(const UserCommand& command) {
  Json json = {{"command", command.arguments},
               {"directory", command.directory.string()},
               {"env", Json::object()}};
  for (const auto& [name, value] : command.environment) {
    json["env"][name] = IsSecret(name, value, command) ? Json() : Json(value);
  }
  if (Json::parse(Dump(json)) != json) {
    throw InputError("the command or its directory is not UTF-8, so a tuned file cannot hold it");
  }
  if (!command.own_knobs.empty()) json["own_knobs"] = command.own_knobs;
  if (!command.meanings.empty()) json["map"] = command.meanings;
  if (!command.today.empty()) json["today"] = ToJson(command.today);
  if (command.replicas_choose_gpus) json["replicas_choose_gpus"] = true;
  return json;
}

UserCommand CommandFromJson(const Json& workload) {
  UserCommand command{.arguments = WordsFromJson(workload.at("command")),
                      .directory = workload.at("directory").get<std::string>(),
                      .own_knobs = WordsFromJson(workload.value("own_knobs", Json::array())),
                      .today = ConfigFromJson(workload.value("today", Json::object())),
                      .replicas_choose_gpus = workload.value("replicas_choose_gpus", false)};
  const Json environment = workload.value("env", Json::object());
  for (const auto& [name, value] : environment.items()) {
    if (!IsVariableName(name)) throw InputError("'" + name + "' is not the name of a variable");
    if (!value.is_null()) command.environment[name] = WordsFromJson(Json::array({value})).front();
  }
  const Json map = workload.value("map", Json::object());
  for (const auto& [knob, meanings] : map.items()) {
    for (const auto& [value, words] : meanings.items()) {
      command.meanings[knob][value] = WordsFromJson(words);
    }
  }
  return command;
}

std::vector<std::string> MissingSecrets(const Json& workload) {
  std::vector<std::string> names;
  const Json environment = workload.value("env", Json::object());
  for (const auto& [name, value] : environment.items()) {
    if (value.is_null() && std::getenv(name.c_str()) == nullptr) names.push_back(name);
  }
  return names;
}

}  // namespace autotune
