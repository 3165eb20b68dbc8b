#pragma once

#include "tests/support/cli.h"

namespace autotune::testing {

// For tests in which the user's command is scripted_command.py.
class CommandCli : public Cli {
 protected:
  CommandCli() {
    environment_["RECORD"] = folder_.Write("kept/record", "");
    record_ = "kept/record";
  }

  static constexpr const char* kScript = SOURCE_DIR "/tests/support/scripted_command.py";

  static std::string Trainer() { return " -- " + Python() + " " + kScript + " "; }
  Finished Tune(const std::string& flags, const std::string& arguments) const {
    return Run("--json --keep kept -o tuned.yaml " + flags + Trainer() + arguments);
  }
};

}  // namespace autotune::testing
