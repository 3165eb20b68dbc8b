#include "tuner/cli/short_help.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <vector>

#include "base/strings.h"
#include "tuner/reporting/terminal/layout.h"

namespace autotune {
namespace {

using HelpRows = std::vector<std::vector<std::string>>;

// A command that is not listed has so few that all are shown.
std::vector<std::string> CommonOptionsOf(const std::string& command) {
  static const std::map<std::string, std::vector<std::string>> kCommon{
      {"tune",
       {"budget", "allow", "gpus", "global_batch", "batch_size", "keep", "probe_args", "metric",
        "model", "output", "report", "json"}},
      {"measure", {"batch_size", "workers", "set", "rounds", "model", "gpus", "csv", "json"}},
      {"check",
       {"soak", "time_limit", "checkpoint_dir", "steps", "samples", "epochs", "allow", "json"}},
      {"plan",
       {"on", "list", "gpus", "model", "hf_model", "seq_len", "batch_size", "steps", "price",
        "allow", "report", "json"}},
      {"predict", {"from", "at", "batch_size", "replicas", "set", "steps", "samples", "json"}}};
  if (kCommon.contains(command)) return kCommon.at(command);
  std::vector<std::string> names;
  for (const OptionSpec& option : OptionTable()) {
    if (option.AppliesTo(command)) names.push_back(option.name);
  }
  return names;
}

}  // namespace

std::string Overview() {
  HelpRows rows;
  for (const SubcommandSpec& command : SubcommandTable())
    rows.push_back({command.name, command.help});
  return fmt::format(
      "autotune makes a training script faster, without changing what it learns.\n\n"
      "  autotune -o tuned.yaml -- python train.py --bs 32\n"
      "  autotune check tuned.yaml && autotune run tuned.yaml\n\n"
      "Commands:\n{}\n"
      "`autotune COMMAND -h` shows the common options of a command, and --help all.\n"
      "`autotune --version` prints the version.\n",
      Columns(rows, 2));
}

std::string ShortHelp(const SubcommandSpec& command) {
  constexpr size_t kMostExamples = 3;
  HelpRows rows;
  for (const std::string& name : CommonOptionsOf(command.name)) {
    const OptionSpec& option = *std::ranges::find(OptionTable(), name, &OptionSpec::name);
    rows.push_back(
        {fmt::format("{} {}", name == "output" ? "-o" : option.flag(), option.value), option.help});
  }
  std::string text = fmt::format("autotune {}: {}.\n\n", command.name, command.help);
  const std::vector<std::string> examples = Split(command.examples, '\n');
  for (size_t i = 0; i < std::min(examples.size(), kMostExamples); ++i)
    text += "  " + examples[i] + '\n';
  if (rows.empty()) return text;
  return fmt::format("{}\n{}\n`autotune {} --help` lists every option.\n", text, Columns(rows, 2),
                     command.name);
}

}  // namespace autotune
