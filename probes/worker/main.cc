#include <exception>
#include <iostream>
#include <string>

#include "probes/worker/describe.h"
#include "probes/worker/inspect.h"
#include "probes/worker/trace_step.h"
#include "probes/worker/training_loop.h"

namespace {

void Print(const auto& answer) {
  std::cout << autotune::protocol::AsLine(autotune::WriteFields<nlohmann::json>(answer)) << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  namespace worker = autotune::worker;
  const bool inspects = argc == 3 && std::string(argv[1]) == "--inspect";
  const bool traces = argc == 3 && std::string(argv[1]) == "--trace";
  if (argc != 2 && !inspects && !traces) {
    std::cerr << "autotune starts this program, once for each replica.\n"
                 "usage: autotune-probe --describe | [--inspect|--trace] '{\"model\": \"mlp\", "
                 "\"batch_size\": 32}'\n";
    return 2;
  }
  try {
    const std::string argument = argv[argc - 1];
    if (inspects) {
      Print(worker::Inspect(worker::ParseRequest(argument)));
      return 0;
    }
    if (traces) {
      Print(autotune::TraceAnswer{worker::TraceStep(worker::ParseRequest(argument)),
                                  autotune::protocol::kVersion});
      return 0;
    }
    if (argument == "--describe") {
      Print(worker::Describe());
      return 0;
    }
    const worker::Request request = worker::ParseRequest(argument);
    worker::Reporter reporter(request);
    return worker::Train(request, reporter);
  } catch (const std::exception& error) {
    std::cerr << "autotune-probe: " << error.what() << '\n';
    return 1;
  }
}
