#include "probes/workloads/command/command_record.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <optional>
#include <utility>

#include "base/environment.h"
#include "base/input_error.h"
#include "base/json.h"
#include "base/secrets.h"
#include "base/strings.h"
#include "probes/workloads/command/placeholders.h"

namespace autotune {
namespace {

// Visits each text that may hold a secret.
void ForEachText(CommandRecord& record, const std::function<void(std::string&)>& visit) {
  std::ranges::for_each(record.arguments, visit);
  for (auto& [name, value] : record.environment) {
    if (value) visit(*value);
  }
  for (auto& [knob, meanings] : record.meanings) {
    for (auto& [value, words] : meanings) std::ranges::for_each(words, visit);
  }
  ProbeSettings& probing = record.probing;
  for (std::string* text :
       {&probing.arguments, &probing.metric, &probing.metric_unit, &probing.samples_per_step}) {
    visit(*text);
  }
}

}  // namespace

CommandRecord RecordOf(const UserCommand& command, const ProbeSettings& probing) {
  CommandRecord record{.arguments = command.arguments,
                       .directory = command.directory,
                       .own_knobs = command.own_knobs,
                       .meanings = command.meanings,
                       .today = command.today,
                       .replicas_choose_gpus = command.replicas_choose_gpus,
                       .gpus_used = command.gpus_used,
                       .has_other_threads = command.has_other_threads,
                       .probing = probing};
  for (const auto& [name, value] : command.environment) {
    const bool has_knob = ParsePlaceholders(value, command.own_knobs).size() > 1;
    record.environment[name] =
        IsSecret(name, value) && !has_knob ? std::nullopt : std::optional(value);
  }

  const Secrets secrets(command.environment);
  std::string all_texts = command.directory.string();
  ForEachText(record, [&](std::string& text) {
    text = secrets.Hide(text);
    all_texts += '\n' + text;
  });
  if (Json::parse(Dump(all_texts)) != all_texts) {
    throw InputError(
        "the command, its options or its directory is not UTF-8, so a tuned file cannot hold it");
  }
  for (const std::string& name : secrets.Names()) {
    if (all_texts.find(SecretMark(name)) != std::string::npos) record.secrets.push_back(name);
  }
  return record;
}

UserCommand CommandOf(const CommandRecord& record) {
  UserCommand command{.arguments = record.arguments,
                      .directory = record.directory,
                      .own_knobs = record.own_knobs,
                      .meanings = record.meanings,
                      .today = record.today,
                      .replicas_choose_gpus = record.replicas_choose_gpus,
                      .gpus_used = record.gpus_used,
                      .has_other_threads = record.has_other_threads};
  for (const int64_t place : record.gpus_used) {
    if (place >= 0 && std::in_range<int16_t>(place)) continue;
    throw InputError(fmt::format("gpus_used counts a host's GPUs from 0, and has {}", place));
  }
  for (const auto& [name, value] : record.environment) {
    if (!IsVariableName(name)) throw InputError("'" + name + "' is not the name of a variable");
    if (value) command.environment[name] = *value;
  }
  return command;
}

CommandRecord WithSecrets(CommandRecord record) {
  for (const std::string& name : record.secrets) {
    const std::string value = Environment(name.c_str());
    if (value.empty()) {
      throw InputError("the command holds the secret " + name +
                       ", which is not in the file; set it");
    }
    ForEachText(record,
                [&](std::string& text) { text = ReplaceAll(text, SecretMark(name), value); });
  }
  return record;
}

std::vector<std::string> MissingSecrets(const CommandRecord& record) {
  std::vector<std::string> names;
  for (const auto& [name, value] : record.environment) {
    if (!value && std::getenv(name.c_str()) == nullptr) names.push_back(name);
  }
  return names;
}

}  // namespace autotune
