#include <exception>
#include <map>
#include <string>

#include "probes/cluster/agent.h"
#include "probes/interrupt.h"
#include "search/input_error.h"
#include "tuner/cli/command_line.h"
#include "tuner/commands/commands.h"
#include "tuner/output/terminal.h"

int main(int argc, char** argv) {
  try {
    if (argc == 2 && std::string_view(argv[1]) == "agent") {
      autotune::RunAgent();
      return autotune::kExitDone;
    }
    const auto options = autotune::ParseCommandLine({argv + 1, argv + argc});
    if (!options) return autotune::kExitDone;
    if (options->command == "tune" || options->command == "measure" || options->command == "check")
      autotune::CatchInterrupts();
    const std::map<std::string, int (*)(const autotune::Options&)> commands{
        {"tune", autotune::RunTune},        {"measure", autotune::RunMeasure},
        {"check", autotune::RunCheck},      {"run", autotune::RunRun},
        {"export", autotune::RunExport},    {"predict", autotune::RunPredict},
        {"results", autotune::RunResults},  {"models", autotune::RunModels},
        {"hardware", autotune::RunHardware}};
    return commands.at(options->command)(*options);
  } catch (const std::exception& error) {
    autotune::Print(stderr, std::string("autotune: ") + error.what() + '\n');
    if (dynamic_cast<const autotune::InterruptedError*>(&error) != nullptr)
      return autotune::kExitInterrupted;
    const bool bad_input = dynamic_cast<const autotune::InputError*>(&error) != nullptr;
    return bad_input ? autotune::kExitBadInput : autotune::kExitNothingRan;
  }
}
