#include "tuner/cli/command_line.h"

#include <fmt/format.h>
#include <CLI/CLI.hpp>

#include <algorithm>
#include <iostream>

#include "base/names.h"
#include "base/secrets.h"
#include "base/shell_words.h"
#include "base/strings.h"
#include "tuner/cli/job_file.h"
#include "tuner/cli/option_table.h"
#include "tuner/cli/short_help.h"
#include "tuner/cli/tf_cnn_flags.h"

namespace autotune {
namespace {

void AddOption(CLI::App& command, const OptionSpec& spec) {
  const std::string names = (spec.name == "output" ? "-o," : "") + spec.flag();
  CLI::Option* option =
      spec.value.empty()
          ? command.add_flag(names, spec.help)
          : command.add_option(names, CLI::callback_t(), spec.help)->type_name(spec.value);
  option->group(spec.group)->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

// --batch_size is --batch-size. Returns what follows --, which is not ours to read.
std::optional<std::vector<std::string>> TidyFlags(std::vector<std::string>& arguments) {
  for (auto argument = arguments.begin(); argument != arguments.end(); ++argument) {
    if (*argument == "--") {
      std::vector<std::string> words(argument + 1, arguments.end());
      arguments.erase(argument, arguments.end());
      return words;
    }
    if (!argument->starts_with("--")) continue;
    const size_t equals = std::min(argument->find('='), argument->size());
    const auto spec = std::ranges::find(
        OptionTable(), CanonicalName(argument->substr(2, equals - 2)), &OptionSpec::name);
    if (spec == OptionTable().end()) continue;
    const bool has_value = equals == argument->size() && !spec->value.empty();
    argument->replace(0, equals, spec->flag());
    if (has_value && argument + 1 != arguments.end() && argument[1] != "--") ++argument;
  }
  return std::nullopt;
}

void InsertDefaultCommand(std::vector<std::string>& arguments) {
  if (arguments.empty()) arguments.emplace_back("--help");
  if (arguments.front() == "help") {
    arguments.erase(arguments.begin());
    arguments.emplace_back("--help");
  }
  const std::string first = arguments.front();
  if (first == "--help" || first == "-h" || first == "--version") return;
  if (first.starts_with('-')) {
    arguments.insert(arguments.begin(), "tune");
    return;
  }
  std::vector<std::string> names;
  for (const SubcommandSpec& command : SubcommandTable()) names.push_back(command.name);
  if (std::ranges::count(names, first) > 0) return;
  if (!NearestName(first, names).empty()) throw InputError(UnknownName("command", first, names));
  throw InputError(fmt::format(
      "unknown command '{}'. A command of your own goes after --, as in\n  autotune -- {}", first,
      ShellWords(Secrets(EnvironmentChanges()).Hide(arguments))));
}

[[noreturn]] void RefuseExtra(const std::string& extra, const std::string& command) {
  if (!extra.starts_with('-')) {
    const bool takes_words =
        std::ranges::find(SubcommandTable(), command, &SubcommandSpec::name)->takes_words;
    throw InputError(fmt::format("unexpected argument '{}'{}", extra,
                                 takes_words ? ". A command of your own goes after --" : ""));
  }
  const std::string flag = extra.substr(0, extra.find('='));
  std::vector<std::string> flags;
  for (const OptionSpec& spec : OptionTable()) {
    if (spec.flag() == flag)
      throw InputError(fmt::format("{} is not an option of {}", flag, command));
    if (spec.AppliesTo(command)) flags.push_back(spec.flag());
  }
  throw InputError(UnknownName("option", flag, flags));
}

void PrintHelp(const CLI::App& app, bool is_short) {
  const auto spec = std::ranges::find_if(
      SubcommandTable(), [&](const SubcommandSpec& each) { return app.got_subcommand(each.name); });
  if (spec == SubcommandTable().end()) {
    std::cout << Overview();
  } else if (is_short) {
    std::cout << ShortHelp(*spec);
  } else {
    // CLI11's footer would break the commands into lines.
    std::cout << app.help() << "\nExamples:\n" << spec->examples << '\n';
  }
}

Options Collect(const CLI::App& command, const std::optional<std::vector<std::string>>& words) {
  Options options;
  options.subcommand = command.get_name();
  const SubcommandSpec& own =
      *std::ranges::find(SubcommandTable(), options.subcommand, &SubcommandSpec::name);
  if (words && !own.takes_words) throw InputError(options.subcommand + " takes nothing after --");
  options.words = words.value_or(std::vector<std::string>());
  if (!own.operand.empty()) {
    for (const std::string& text : command.get_option(own.operand)->results())
      options.Add(Lower(own.operand), {text, own.operand});
  }
  if (!command.remaining().empty()) RefuseExtra(command.remaining().front(), options.subcommand);
  for (const OptionSpec& spec : OptionTable()) {
    if (!spec.AppliesTo(options.subcommand)) continue;
    for (const std::string& text : command.get_option(spec.flag())->results()) {
      (options.*(spec.is_list() ? &Options::Append : &Options::Add))(spec.name,
                                                                     {text, spec.flag()});
    }
  }
  if (const auto job = options.Text("job")) options.FillFrom(ReadJobFile(*job, options.subcommand));
  return options;
}

}  // namespace

std::optional<Options> ParseCommandLine(std::vector<std::string> arguments) {
  CLI::App app("", "autotune");
  app.set_version_flag("--version", AUTOTUNE_VERSION);
  for (const SubcommandSpec& spec : SubcommandTable()) {
    CLI::App* command = app.add_subcommand(spec.name, spec.help);
    command->allow_extras();
    if (!spec.operand.empty())
      command->add_option(spec.operand, CLI::callback_t(),
                          spec.operand == "FILE" ? "A tuned file" : "bash, zsh or fish");
    for (const OptionSpec& option : OptionTable()) {
      if (option.AppliesTo(spec.name)) AddOption(*command, option);
    }
  }
  app.require_subcommand(1);

  const auto words = TidyFlags(arguments);
  if (words && arguments.empty()) arguments.emplace_back("tune");
  const std::vector<Finding> warnings = TranslateTfCnnFlags(arguments);
  InsertDefaultCommand(arguments);
  const bool is_short_help = std::ranges::count(arguments, "-h") > 0;
  std::ranges::reverse(arguments);  // CLI11 takes them from the back.
  try {
    app.parse(arguments);
  } catch (const CLI::CallForHelp&) {
    PrintHelp(app, is_short_help);
    return std::nullopt;
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw InputError(error.what());
  }
  Options options = Collect(*app.get_subcommands().front(), words);
  options.warnings = warnings;
  return options;
}

}  // namespace autotune
