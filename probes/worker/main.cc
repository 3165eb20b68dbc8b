#include <exception>
#include <iostream>
#include <string>

#include "probes/worker/describe.h"
#include "probes/worker/training_loop.h"

int main(int argc, char** argv) {
  namespace worker = autotune::worker;
  if (argc != 2) {
    std::cerr << "autotune starts this program, once for each replica.\n"
                 "usage: autotune-probe --describe | '{\"model\": \"mlp\", \"batch_size\": 32}'\n";
    return 2;
  }
  try {
    const std::string argument = argv[1];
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
