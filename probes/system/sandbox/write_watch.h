#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>

#include "probes/system/process/descendants.h"

namespace autotune {

// What a sandbox holds of a probe's writes.
struct SandboxWrites {
  double bytes = 0;
  double free_bytes = 0;  // Where they are kept.
  bool is_in_memory = false;
  std::string largest_file;  // Of those that were seen open for writing.
};

// Follows the writes of the sandboxed processes under one root.
class WriteWatch {
 public:
  WriteWatch(pid_t root, const std::filesystem::path& scratch);

  // Takes another look if one is due. `now` is in seconds, on any steady clock.
  const SandboxWrites& Update(double now);

 private:
  // The folder on whose file system the writes are kept, once there is one.
  std::optional<std::filesystem::path> Holder();
  void NoteLargestOpenFile();

  Descendants descendants_;
  std::filesystem::path copies_;
  std::optional<std::filesystem::path> holder_;
  SandboxWrites writes_;
  double largest_bytes_ = 0;
  double next_look_ = 0;
};

}  // namespace autotune
