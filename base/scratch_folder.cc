#include "base/scratch_folder.h"

#include <cstdlib>
#include <string>

#include "base/environment.h"
#include "base/file_descriptor.h"

namespace autotune {

namespace fs = std::filesystem;

ScratchFolder::ScratchFolder() {
  constexpr size_t kLongestBase = 60;  // A socket's whole path must fit 108 bytes.
  const std::string base = Environment("TMPDIR");
  for (const std::string& parent : {base, std::string("/tmp")}) {
    std::string name = parent + "/autotune-XXXXXX";
    if (parent.starts_with('/') && parent.size() <= kLongestBase && mkdtemp(name.data())) {
      path_ = name;
      return;
    }
  }
  ThrowSystemError("making a folder in /tmp");
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace autotune
