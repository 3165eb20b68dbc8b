// The part of CUDA's driver that autotune calls, for the unlike GPUs of stand_in_nvml.cc. As CUDA
// does, it puts the fastest first. CUDA_VISIBLE_DEVICES may hold indices only.

#include <array>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <vector>

namespace {

std::vector<int> VisibleGpus() {
  std::vector<int> all{3, 0, 1, 2, 4, 5, 6, 7};
  const char* granted = std::getenv("CUDA_VISIBLE_DEVICES");
  if (granted == nullptr) return all;
  std::vector<int> visible;
  for (const char digit : std::string_view(granted)) {
    if (digit != ',') visible.push_back(all.at(digit - '0'));
  }
  return visible;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int cuInit(unsigned /*flags*/) { return 0; }
int cuDeviceGetCount(int* count) {
  *count = static_cast<int>(VisibleGpus().size());
  return 0;
}
int cuDeviceGet(int* device, int ordinal) {
  *device = VisibleGpus().at(ordinal);
  return 0;
}
int cuDeviceGetUuid(unsigned char* uuid, int device) {
  const std::array<unsigned char, 16> bytes{static_cast<unsigned char>(device << 4), 0xab};
  std::memcpy(uuid, bytes.data(), bytes.size());
  return 0;
}
}
// NOLINTEND(readability-identifier-naming)
