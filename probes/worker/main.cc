#include <exception>
#include <iostream>
#include <string>

#include "probes/worker/describe.h"
#include "probes/worker/inspect.h"
#include "probes/worker/training_loop.h"

int main(int argc, char** argv) {
  namespace worker = autotune::worker;
  const bool inspects = argc == 3 && std::string(argv[1]) == "--inspect";
  if (argc != 2 && !inspects) {
    std::cerr << "autotune starts this program, once for each replica.\n"
                 "usage: autotune-probe --describe | [--inspect] '{\"model\": \"mlp\", "
                 "\"batch_size\": 32}'\n";
    return 2;
  }
  try {
    const std::string argument = argv[argc - 1];
    if (inspects) {
      const nlohmann::json found = worker::Inspect(worker::ParseRequest(argument));
      std::cout << found.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) << '\n';
      return 0;
    }
    if (argument == "--describe") {
      std::cout << worker::Describe() << '\n';
      return 0;
    }
    worker::Reporter reporter;
    return worker::Train(worker::ParseRequest(argument), reporter);
  } catch (const std::exception& error) {
    std::cerr << "autotune-probe: " << error.what() << '\n';
    return 1;
  }
}
