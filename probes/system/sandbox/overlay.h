#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "probes/system/process/process_tree.h"
#include "probes/system/sandbox/mount_plan.h"

namespace autotune {

// Runs commands under bubblewrap, with an overlay on each folder that they can write to.
class Overlay {
 public:
  using Paths = std::vector<std::filesystem::path>;

  // The `places` are the folders that the job is known to use.
  explicit Overlay(const Paths& places);

  // Why it cannot be used here; "" if it can.
  const std::string& problem() const { return problem_; }

  // Writes below the `real` folders last. Unless it is empty, `shared_memory` stands for /dev/shm.
  Command Around(Command command, const Paths& real,
                 const std::filesystem::path& shared_memory) const;

 private:
  Paths places_;
  std::vector<Mount> mounts_;
  std::string problem_;
};

}  // namespace autotune
