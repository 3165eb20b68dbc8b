#include "tuner/job/command_options.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <iostream>
#include <utility>
#include <variant>

#include "base/names.h"
#include "base/shell_words.h"
#include "base/strings.h"
#include "search/domain/knobs.h"
#include "tuner/reporting/terminal/terminal.h"

namespace autotune {
namespace {

struct Meaning {
  std::string knob;
  Value value;
  std::vector<std::string> words;
};

Meaning ParseMeaning(const std::string& text) {
  const size_t colon = text.find(':');
  const size_t equals = text.find('=');
  if (equals == std::string::npos || colon == 0 || colon > equals) {
    throw InputError("expected KNOB:VALUE=ARGUMENTS, as in 'precision:bf16=--amp', not '" + text +
                     "'");
  }
  const std::string knob = CanonicalName(text.substr(0, colon));
  return {knob, ParseKnobValue(knob, text.substr(colon + 1, equals - colon - 1)),
          SplitWords(text.substr(equals + 1))};
}

std::pair<std::string, std::string> ParseVariable(const std::string& text) {
  const std::string name = text.substr(0, text.find('='));
  if (name == text || !IsVariableName(name)) {
    throw InputError("expected NAME=VALUE, not '" + text + "'");
  }
  return {name, text.substr(name.size() + 1)};
}

Placeholder ParseSamples(std::string text, const UserCommand& command) {
  std::erase_if(text, [](char c) { return c == '{' || c == '}'; });
  const Value number = ParseValue(Trim(text));
  if (const auto* count = std::get_if<int64_t>(&number); count != nullptr && *count > 0) {
    return {.text = text, .factor = *count};
  }
  const auto product = ParsePlaceholders("{" + text + "}", command.own_knobs).front().placeholder;
  if (!product || product->knobs.empty()) {
    throw InputError(
        "--samples-per-step: expected a count, or a product of counts and knobs such "
        "as 2*global_batch, not '" +
        text + "'");
  }
  return *product;
}

// A value of the user's own reaches the command as it was typed: 1.0 is not 1 to every parser.
void KeepSpellings(const Options& options, UserCommand& command) {
  std::vector<std::pair<std::string, std::string>> typed = options.TypedKnobValues();
  for (const Placeholder& placeholder : command.Placeholders()) {
    if (placeholder.today && !placeholder.knobs.empty() && !placeholder.is_product()) {
      typed.emplace_back(placeholder.knobs.front(), *placeholder.today);
    }
  }
  for (const auto& [knob, text] : typed) {
    const std::string value = ToString(ParseValue(text));
    if (FindReservedKnob(knob) == nullptr && value != text)
      command.meanings[knob].insert({value, {text}});
  }
}

bool Agrees(const std::string& question) {
  if (isatty(STDIN_FILENO) == 0 || isatty(STDERR_FILENO) == 0) return false;
  Print(stderr, Wrap(question, 0) + "Go on? [y/N] ");
  std::string answer;
  std::getline(std::cin, answer);
  return Lower(Trim(answer)) == "y" || Lower(Trim(answer)) == "yes";
}

}  // namespace

CommandJob ReadCommandOptions(const Options& options) {
  CommandJob workload;
  UserCommand& command = workload.command;
  command.arguments = options.words;
  command.directory = std::filesystem::current_path();
  for (const auto& [name, value] : options.List("env", ParseVariable)) {
    command.environment[name] = value;
  }
  std::vector<std::string> declared = options.KnobNames();
  for (const Meaning& meaning : options.List("map", ParseMeaning)) {
    command.meanings[meaning.knob][ToString(meaning.value)] = meaning.words;
    declared.push_back(meaning.knob);
  }
  for (const std::string& knob : declared) {
    if (knob == "global_batch" || knob == kScratch) {
      throw InputError(knob + " is not a knob; --global-batch N holds the global batch");
    }
    if (FindReservedKnob(knob) == nullptr && std::ranges::count(command.own_knobs, knob) == 0) {
      command.own_knobs.push_back(knob);
    }
  }
  KeepSpellings(options, command);

  workload.probe_arguments = SplitWords(options.Text("probe_args").value_or(""));
  if (const auto pattern = options.Text("metric")) {
    workload.metric.emplace(*pattern, options.Text("metric_unit").value_or("samples/s"));
  } else {
    options.Refuse({"metric_unit"}, "it needs --metric");
  }
  if (const auto samples = options.Text("samples_per_step")) {
    workload.samples_per_step = ParseSamples(*samples, command);
  }
  return workload;
}

std::vector<std::string> KnobsOf(const UserCommand& command) {
  std::vector<std::string> knobs = ReservedKnobNames();
  knobs.insert(knobs.end(), command.own_knobs.begin(), command.own_knobs.end());
  return knobs;
}

ChoicesByKnob MappedChoices(const Options& options) {
  ChoicesByKnob choices;
  for (const Meaning& meaning : options.List("map", ParseMeaning)) {
    Choices& own = choices[meaning.knob];
    if (!own.Allows(meaning.value)) own.values.push_back(meaning.value);
  }
  return choices;
}

std::optional<Sandbox> ChooseSandbox(const Options& options, const Command& example,
                                     const std::string& other_hosts_problem) {
  if (options.Flag("allow_writes")) return std::nullopt;
  const auto as_path = [](const std::string& text) {
    if (text.empty()) throw InputError("the value is empty");
    return std::filesystem::path(text);
  };
  Sandbox sandbox(example, options.List("keep", as_path));
  const std::string& problem = sandbox.problem().empty() ? other_hosts_problem : sandbox.problem();
  if (problem.empty()) return sandbox;
  const std::string cause = fmt::format(
      "there is no sandbox here, which takes bubblewrap 0.11 and user namespaces ({}). "
      "Without one, each probe writes checkpoints and logs as a real run does, and may "
      "overwrite yours.",
      problem);
  if (Agrees("warning: " + cause)) return std::nullopt;
  throw InputError(cause +
                   " Point its output at {scratch}, a throw-away folder, and give --allow-writes");
}

void RequireProgram(const Command& command) {
  const std::string& program = command.arguments.front();
  std::vector<std::string> folders{"."};
  if (program.find('/') == std::string::npos) {
    const auto own = command.environment.find("PATH");
    folders = Split(own != command.environment.end() ? own->second : Environment("PATH"), ':');
  }
  for (const std::string& folder : folders) {
    const std::filesystem::path path = command.directory / folder / program;
    std::error_code absent;
    if (std::filesystem::is_regular_file(path, absent) && access(path.c_str(), X_OK) == 0) return;
  }
  const bool wants_shell = program.find_first_of(" =") != std::string::npos;
  throw InputError(fmt::format(
      "cannot start '{}': no such program{}", program,
      wants_shell ? ". No shell reads the command: give each word apart, and variables with --env"
                  : ""));
}

}  // namespace autotune
