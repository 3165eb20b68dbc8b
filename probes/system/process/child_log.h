#pragma once

#include <filesystem>
#include <string>

#include "base/secrets.h"

namespace autotune {

// The end of what a child wrote to stdout and stderr, once it has failed, with no secret in it.
class ChildLog {
 public:
  ChildLog(const std::filesystem::path& log, const Secrets& secrets);

  // The lines that most likely hold the cause, each as "\n  | text". The user's own line of a
  // traceback is among them, however deep in a library the error arose.
  std::string LastLines() const;

  // The line that says that the child died for lack of memory; "" if it died of something else.
  std::string OutOfMemoryLine() const;

  // True if the last lines hold a traceback, or a shell's report of a death by signal.
  bool EndsInCrash() const;

  // Writes it into `folder`, and returns the path; "" if that fails.
  std::string Keep(const std::filesystem::path& folder) const;

 private:
  std::string text_;
};

}  // namespace autotune
