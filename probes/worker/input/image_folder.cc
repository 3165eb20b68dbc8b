#include "probes/worker/input/image_folder.h"

#include <algorithm>
#include <cctype>

namespace autotune::worker {
namespace {

bool HasImageName(const std::filesystem::path& path) {
  std::string extension = path.extension();
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return extension == ".jpg" || extension == ".jpeg" || extension == ".png";
}

}  // namespace

ImageFolder ListImages(const std::filesystem::path& root) {
  namespace fs = std::filesystem;
  std::vector<fs::directory_entry> entries{fs::directory_iterator(root), fs::directory_iterator()};
  std::ranges::sort(entries, {}, &fs::directory_entry::path);
  ImageFolder folder;
  std::error_code error;
  for (const fs::directory_entry& entry : entries) {
    if (!entry.is_directory(error)) {
      folder.strays.push_back(entry.path());
      continue;
    }
    const size_t before = folder.images.size();
    for (const fs::directory_entry& file :
         fs::recursive_directory_iterator(entry, fs::directory_options::skip_permission_denied)) {
      if (file.is_directory(error)) continue;
      if (HasImageName(file.path()) && !file.is_other(error)) {
        folder.images.push_back({file.path(), folder.classes});
      } else {
        folder.strays.push_back(file.path());
      }
    }
    if (folder.images.size() > before) ++folder.classes;
  }
  return folder;
}

}  // namespace autotune::worker
