#include "tuner/cli/subcommands/completion.h"

#include <algorithm>
#include <map>

#include "base/input_error.h"
#include "base/strings.h"
#include "probes/ranks/local/worker_info.h"
#include "probes/steps/worker_messages.h"
#include "search/domain/knob_table.h"
#include "search/domain/knobs.h"
#include "tuner/cli/option_table.h"
#include "tuner/cli/options.h"
#include "tuner/cli/subcommands/subcommands.h"
#include "tuner/reporting/exports/exports.h"
#include "tuner/reporting/terminal/print.h"

namespace autotune {
namespace {

using Candidates = std::vector<std::string>;

const std::map<std::string, std::string>& CompletionScripts() {
  static const std::map<std::string, std::string> kScripts{
      {"bash", R"sh(_autotune() {
  mapfile -t COMPREPLY < <("$1" complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _autotune autotune
)sh"},
      {"zsh", R"sh(_autotune() {
  local -a found=(${(f)"$($words[1] complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  compadd -a found || _files
}
compdef _autotune autotune
)sh"},
      {"fish",
       R"sh(complete -c autotune -a '(autotune complete (commandline -opc)[2..] "$(commandline -ct)" 2>/dev/null)'
)sh"}};
  return kScripts;
}

Candidates Shells() {
  Candidates names;
  for (const auto& [name, script] : CompletionScripts()) names.push_back(name);
  return names;
}

Candidates ValuesOf(const OptionSpec& option) {
  Candidates values;
  if (const Knob* knob = FindKnob(option.name)) {
    values = knob->choices;
  } else if (option.value.find('|') != std::string::npos) {
    values = Split(option.value, '|');
  } else if (option.name == "to") {
    for (const ExportTarget& target : ExportTargets()) values.push_back(target.name);
  } else if (option.name == "model" || option.name == "compare_model") {
    for (const ModelInfo& model : DescribeWorker().models) values.push_back(model.name);
  }
  return values;
}

Candidates CandidatesAfter(Candidates before, const std::string& typed) {
  if (std::ranges::count(before, "--") > 0) return {};
  if (!before.empty() && before.back() == "=") before.pop_back();  // A word of its own to bash.
  Candidates found;
  if (before.empty() && !typed.starts_with('-')) {
    for (const SubcommandSpec& command : SubcommandTable()) found.push_back(command.name);
    return found;
  }
  const std::string command =
      before.empty() || before.front().starts_with('-') ? "tune" : before.front();
  if (command == "completion") return Shells();
  for (const OptionSpec& option : OptionTable()) {
    if (!option.AppliesTo(command)) continue;
    if (!before.empty() && before.back() == option.flag() && !option.value.empty())
      return ValuesOf(option);
    if (typed.starts_with('-')) found.push_back(option.flag());
  }
  return found;
}

}  // namespace

void PrintCompletions(const Candidates& words) {
  if (words.empty()) return;
  for (const std::string& candidate :
       CandidatesAfter({words.begin(), words.end() - 1}, words.back())) {
    if (candidate.starts_with(words.back())) Print(stdout, candidate + '\n');
  }
}

int RunCompletion(const Options& options) {
  const auto shell = options.OneOf("shell", Shells());
  if (!shell) throw InputError("name the shell, as in: autotune completion bash");
  Print(stdout, CompletionScripts().at(*shell));
  return kExitDone;
}

}  // namespace autotune
