#include <map>
#include <string>
#include <vector>

#include "base/file_descriptor.h"
#include "base/input_error.h"
#include "probes/ranks/cluster/agent.h"
#include "probes/system/process/interrupt.h"
#include "tuner/cli/command_line.h"
#include "tuner/cli/options.h"
#include "tuner/cli/subcommands/completion.h"
#include "tuner/cli/subcommands/subcommands.h"
#include "tuner/reporting/terminal/layout.h"
#include "tuner/reporting/terminal/print.h"

namespace autotune {
namespace {

int Dispatch(const std::vector<std::string>& arguments) {
  // These two are for other programs to call.
  if (arguments == std::vector<std::string>{"agent"}) {
    RunAgent();
    return kExitDone;
  }
  if (!arguments.empty() && arguments.front() == "complete") {
    PrintCompletions({arguments.begin() + 1, arguments.end()});
    return kExitDone;
  }

  const auto options = ParseCommandLine(arguments);
  if (!options) return kExitDone;
  const std::string& command = options->subcommand;
  if (command == "tune" || command == "measure" || command == "check" || command == "plan")
    CatchInterrupts();
  const std::map<std::string, int (*)(const Options&)> commands{
      {"tune", RunTune},         {"measure", RunMeasure},       {"check", RunCheck},
      {"run", RunRun},           {"export", RunExport},         {"report", RunReport},
      {"predict", RunPredict},   {"results", RunResults},       {"models", RunModels},
      {"hardware", RunHardware}, {"completion", RunCompletion}, {"plan", RunPlan}};
  const int status = commands.at(command)(*options);
  if (std::ferror(stdout) != 0) throw InputError("cannot write the whole result to stdout");
  return status;
}

}  // namespace
}  // namespace autotune

int main(int argc, char** argv) {
  autotune::OpenClosedStreams();
  try {
    return autotune::Dispatch({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    autotune::Print(stderr, "autotune: " + autotune::Abridged(error.what()) + '\n');
    if (dynamic_cast<const autotune::InterruptedError*>(&error) != nullptr)
      return autotune::kExitInterrupted;
    const bool bad_input = dynamic_cast<const autotune::InputError*>(&error) != nullptr;
    return bad_input ? autotune::kExitBadInput : autotune::kExitNothingRan;
  }
}
