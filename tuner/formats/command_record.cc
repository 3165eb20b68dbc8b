#include "tuner/formats/command_record.h"

#include <algorithm>
#include <cstdlib>
#include <functional>

#include "base/input_error.h"
#include "base/secrets.h"
#include "base/strings.h"
#include "tuner/formats/documents.h"

namespace autotune {
namespace {

void ChangeTexts(UserCommand& command,
                 const std::function<std::string(const std::string&)>& change) {
  for (std::string& word : command.arguments) word = change(word);
  for (auto& [name, value] : command.environment) value = change(value);
  for (auto& [knob, meanings] : command.meanings) {
    for (auto& [value, words] : meanings) std::ranges::transform(words, words.begin(), change);
  }
}

// People who edit the file leave the quotes off numbers.
std::vector<std::string> WordsFromJson(const Json& json) {
  if (!json.is_array()) throw InputError("expected a list of arguments, not " + Dump(json));
  std::vector<std::string> words;
  for (const Json& word : json) {
    if (word.is_structured()) throw InputError("put quotes around the argument " + Dump(word));
    words.push_back(AsTyped(word));
  }
  return words;
}

}  // namespace

Json ToJson(const UserCommand& typed, const Json& options) {
  const Secrets secrets(typed.environment);
  UserCommand command = typed;
  ChangeTexts(command, [&](const std::string& text) { return secrets.Hide(text); });
  Json json = {{"command", command.arguments},
               {"directory", command.directory.string()},
               {"env", Json::object()}};
  for (const auto& [name, value] : command.environment) {
    const std::string& own = typed.environment.at(name);
    const bool has_knob = ParsePlaceholders(own, command.own_knobs).size() > 1;
    json["env"][name] = IsSecret(name, own) && !has_knob ? Json() : Json(value);
  }
  if (Json::parse(Dump(json)) != json) {
    throw InputError("the command or its directory is not UTF-8, so a tuned file cannot hold it");
  }
  if (!command.own_knobs.empty()) json["own_knobs"] = command.own_knobs;
  if (!command.meanings.empty()) json["map"] = command.meanings;
  if (!command.today.empty()) json["today"] = ToJson(command.today);
  if (command.replicas_choose_gpus) json["replicas_choose_gpus"] = true;
  for (const auto& [name, value] : options.items())
    json[name] = secrets.Hide(value.get<std::string>());
  const std::string text = Dump(json);
  for (const std::string& name : secrets.Names()) {
    if (text.find(SecretMark(name)) != std::string::npos) json["secrets"].push_back(name);
  }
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

std::string WithSecrets(std::string text, const Json& workload) {
  for (const std::string& name : WordsFromJson(workload.value("secrets", Json::array()))) {
    const std::string value = Environment(name.c_str());
    if (value.empty())
      throw InputError("the command holds the secret " + name +
                       ", which is not in the file; set it");
    text = ReplaceAll(text, SecretMark(name), value);
  }
  return text;
}

UserCommand WithSecrets(UserCommand command, const Json& workload) {
  ChangeTexts(command, [&](const std::string& text) { return WithSecrets(text, workload); });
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
