#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace autotune::worker {

struct Region {
  int64_t left = 0;
  int64_t top = 0;
  int64_t width = 0;
  int64_t height = 0;
};

// Rows of 8-bit RGB, with no gaps.
struct Pixels {
  int64_t width = 0;
  int64_t height = 0;
  std::vector<uint8_t> rgb;
};

// Given the whole image, the part of it that is wanted.
using ChooseRegion = std::function<Region(const Region& whole)>;

// Of a JPEG or PNG file, whatever its name says. Throws std::runtime_error with what is wrong.
Pixels DecodeImage(const std::string& bytes, const ChooseRegion& choose);

// False if the worker was built without libjpeg-turbo and libpng.
bool CanDecodeImages();

}  // namespace autotune::worker
