#include "probes/system/installation.h"

namespace autotune {

namespace fs = std::filesystem;

fs::path OwnProgram() {
  // The link changes once a build or an upgrade has replaced the file, so it is read only once.
  static const fs::path kProgram = fs::read_symlink("/proc/self/exe");
  return kProgram;
}

fs::path PrivateFolder() { return OwnProgram().parent_path().parent_path() / "lib/autotune"; }

}  // namespace autotune
