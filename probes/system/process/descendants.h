#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <vector>

namespace autotune {

// The processes whose parent is `parent` right now.
std::vector<pid_t> ChildrenOf(pid_t parent);

struct OpenFile {
  std::filesystem::path descriptor;  // Its link in /proc.
  std::filesystem::path path;        // As the process knows it.
};

std::vector<OpenFile> OpenFiles(pid_t pid);

// Follows the processes under one root. Only those that are new since the last look are read, so a
// look is cheap on a busy host too.
class Descendants {
 public:
  explicit Descendants(pid_t root) : root_(root) {}
  std::vector<pid_t> List();

 private:
  bool IsUnderRoot(pid_t pid);

  pid_t root_;
  std::map<pid_t, bool> under_root_;
};

}  // namespace autotune
