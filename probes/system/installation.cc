#include "probes/system/installation.h"

namespace autotune {

namespace fs = std::filesystem;

fs::path OwnProgram() { return fs::read_symlink("/proc/self/exe"); }

fs::path PrivateFolder() { return OwnProgram().parent_path().parent_path() / "lib/autotune"; }

}  // namespace autotune
