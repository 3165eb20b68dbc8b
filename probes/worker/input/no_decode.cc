// Takes the place of decode.cc where the image libraries are not installed.

#include <stdexcept>

#include "probes/worker/input/decode.h"

namespace autotune::worker {

Pixels DecodeImage(const std::string& /*bytes*/, const ChooseRegion& /*choose*/) {
  throw std::runtime_error("this worker cannot decode images");
}

bool CanDecodeImages() { return false; }

}  // namespace autotune::worker
