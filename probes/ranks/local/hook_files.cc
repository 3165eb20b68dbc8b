#include "probes/ranks/local/hook_files.h"

#include <fstream>
#include <initializer_list>
#include <utility>

#include "base/file_descriptor.h"
#include "base/fingerprint.h"
#include "base/write_file.h"

namespace autotune {

namespace {

const std::initializer_list<std::pair<const char*, const char*>> kHookFiles{
#include "hook_files.inc"
};

}  // namespace

std::filesystem::path LastingHook(const std::filesystem::path& parent) {
  std::string texts;
  for (const auto& [name, text] : kHookFiles) texts += text;
  std::filesystem::path folder = std::filesystem::absolute(parent) / Fingerprint(texts);
  // Each file appears whole or not at all, since other jobs may be starting from this folder.
  for (const auto& [name, text] : kHookFiles) {
    if (std::filesystem::exists(folder / name)) continue;
    std::filesystem::create_directories((folder / name).parent_path());
    ReplaceFile(folder / name, text);
  }
  return folder;
}

void WriteHook(const std::filesystem::path& folder) {
  for (const auto& [name, text] : kHookFiles) {
    std::filesystem::create_directories((folder / name).parent_path());
    if (!(std::ofstream(folder / name) << text << std::flush)) {
      ThrowSystemError("writing " + (folder / name).string());
    }
  }
}

}  // namespace autotune
