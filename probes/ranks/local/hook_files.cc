#include "probes/ranks/local/hook_files.h"

#include <fstream>
#include <initializer_list>
#include <utility>

#include "base/file_descriptor.h"

namespace autotune {

void WriteHook(const std::filesystem::path& folder) {
  const std::initializer_list<std::pair<const char*, const char*>> files{
#include "hook_files.inc"
  };
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories((folder / name).parent_path());
    if (!(std::ofstream(folder / name) << text << std::flush)) {
      ThrowSystemError("writing " + (folder / name).string());
    }
  }
}

}  // namespace autotune
