#include "tuner/cli/workload_options.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <iostream>
#include <string>
#include <utility>
#include <vector>

#include "base/environment.h"
#include "base/input_error.h"
#include "base/names.h"
#include "base/shell_words.h"
#include "base/strings.h"
#include "probes/workloads/command/command_record.h"
#include "probes/workloads/command/placeholders.h"
#include "probes/workloads/command/user_command.h"
#include "search/domain/aliases.h"
#include "search/domain/choices.h"
#include "search/domain/knobs.h"
#include "search/domain/value.h"
#include "tuner/reporting/exports/tf_cnn_models.h"
#include "tuner/reporting/terminal/layout.h"
#include "tuner/reporting/terminal/print.h"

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

// A value of the user's own reaches the command as it was typed: 1.0 is not 1 to every parser.
void KeepSpellings(const Options& options, UserCommand& command) {
  std::vector<std::pair<std::string, std::string>> typed = options.TypedKnobValues();
  for (const Placeholder& placeholder : command.Placeholders()) {
    if (placeholder.today && !placeholder.knobs.empty() && !placeholder.is_product()) {
      typed.emplace_back(placeholder.knobs.front(), *placeholder.today);
    }
  }
  for (const auto& [knob, text] : typed) {
    if (knob == knob::kPrecision && UsualPrecision(text) != text) {
      for (const char* word : {"float32", "bfloat16", "float16"})
        command.meanings[knob].insert({UsualPrecision(word), {word}});
    }
    const std::string value = ToString(ParseValue(text));
    if (FindReservedKnob(knob) == nullptr && value != text)
      command.meanings[knob].insert({value, {text}});
  }
}

ChoicesByKnob MappedChoices(const Options& options) {
  ChoicesByKnob choices;
  for (const Meaning& meaning : options.List("map", ParseMeaning)) {
    Choices& own = choices[meaning.knob];
    if (!own.Allows(meaning.value)) own.values.push_back(meaning.value);
  }
  return choices;
}

UserCommand ReadUserCommand(const Options& options, const KnobOptions& knobs) {
  UserCommand command;
  command.arguments = options.words;
  command.directory = std::filesystem::current_path();
  for (const auto& [name, value] : options.List("env", ParseVariable)) {
    command.environment[name] = value;
  }
  std::vector<std::string> declared = options.KnobNames();
  for (const auto& [knob, choices] : knobs.Named()) declared.push_back(knob);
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
  return command;
}

// What the options leave open stays as in `probing`.
ProbeSettings ReadProbeSettings(const Options& options, ProbeSettings probing) {
  probing.arguments = options.Text("probe_args").value_or(probing.arguments);
  probing.metric = options.Text("metric").value_or(probing.metric);
  probing.metric_unit = options.Text("metric_unit").value_or(probing.metric_unit);
  probing.samples_per_step = options.Text("samples_per_step").value_or(probing.samples_per_step);
  if (probing.metric.empty()) options.Refuse({"metric_unit"}, "it needs --metric");
  return probing;
}

bool Agrees(const std::string& warning) {
  if (isatty(STDIN_FILENO) == 0 || isatty(STDERR_FILENO) == 0) return false;
  Print(stderr, Wrap("warning: " + warning, 0) + "Go on? [y/N] ");
  std::string answer;
  std::getline(std::cin, answer);
  return Lower(Trim(answer)) == "y" || Lower(Trim(answer)) == "yes";
}

SandboxOptions ReadSandboxOptions(const Options& options) {
  const auto as_path = [](const std::string& text) {
    if (text.empty()) throw InputError("the value is empty");
    return std::filesystem::path(text);
  };
  return {options.Flag("allow_writes"), options.List("keep", as_path), Agrees};
}

std::optional<bool> ReadRehearsing(const Options& options) {
  return options.Has("rehearse") ? std::optional(options.Flag("rehearse")) : std::nullopt;
}

}  // namespace

ModelOptions ReadModelOptions(const Options& options, std::optional<Setting> name) {
  if (name && name->value.find(',') != std::string::npos) {
    throw InputError(options.subcommand + " takes one model at a time");
  }
  ModelOptions model{.name = std::move(name),
                     .file = options.Typed("model_file"),
                     .inputs = options.TypedList("input"),
                     .loss = options.Typed("loss"),
                     .optimizer = options.Typed("optimizer"),
                     .data = options.Typed("data"),
                     .image_size = options.Typed("image_size"),
                     .seq_len = options.Typed("seq_len"),
                     .classes = options.Typed("classes"),
                     .projection_layers = options.Typed("projection_layers")};

  // The names that tf_cnn_benchmarks has for the models and for SGD are understood too.
  for (const auto& [theirs, ours] : TfCnnModels()) {
    if (model.name && model.name->value == theirs) model.name->value = ours;
  }
  if (model.optimizer && model.optimizer->value == "momentum") model.optimizer->value = "sgd";
  return model;
}

CommandOptions ReadCommandOptions(const Options& options, const KnobOptions& knobs) {
  CommandOptions command{
      .command = ReadUserCommand(options, knobs),
      .mapped = MappedChoices(options),
      .probing = ReadProbeSettings(options, {}),
      .sandbox = ReadSandboxOptions(options),
      .rehearses = ReadRehearsing(options),
      .finds_knobs = !options.Has("switches") || options.Flag("switches"),
      .runs_live_trials = !options.Has("live_trials") || options.Flag("live_trials"),
      .synthetic_arguments = options.Text("synthetic_args")};
  if (options.Has("compare_model"))
    command.compared_model = ReadModelOptions(options, options.Typed("compare_model"));
  return command;
}

CommandOptions ReadCommandOptions(const Options& options, const TunedFile& file) {
  const CommandRecord whole = WithSecrets(file.record.workload.command);
  UserCommand command = CommandOf(whole);
  if (file.command) command.routes = file.command->routes;
  return {.command = command,
          .probing = ReadProbeSettings(options, whole.probing),
          .more_arguments = options.words,
          .sandbox = ReadSandboxOptions(options),
          .rehearses = ReadRehearsing(options)};
}

}  // namespace autotune
