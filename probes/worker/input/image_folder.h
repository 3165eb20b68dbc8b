#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace autotune::worker {

struct ImageFile {
  std::string path;
  int64_t label = 0;
};

// A folder for each class, with JPEG and PNG files at any depth.
struct ImageFolder {
  std::vector<ImageFile> images;
  int64_t classes = 0;
  std::vector<std::string> strays;  // Files of other kinds, or outside any class.
};

// Throws if the folder cannot be read.
ImageFolder ListImages(const std::filesystem::path& root);

}  // namespace autotune::worker
