#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "probes/system/process/process_tree.h"

namespace autotune {

// Runs commands under bubblewrap, where they can write as usual and all of it is thrown away.
class Sandbox {
 public:
  using Paths = std::vector<std::filesystem::path>;

  // Writes last only in the libraries' caches and in `kept`, which are made if they are missing.
  Sandbox(const Command& example, const Paths& kept);

  // Why it cannot be used here; "" if it can.
  const std::string& problem() const { return problem_; }

  const Paths& kept() const { return kept_; }

  // Writes to `scratch` are real too.
  Command Around(Command command, const std::filesystem::path& scratch) const;

 private:
  Paths kept_;
  std::vector<std::string> arguments_;
  std::string problem_;
};

}  // namespace autotune
