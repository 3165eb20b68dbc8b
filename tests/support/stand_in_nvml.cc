// The part of NVML that autotune calls, for a host with eight GPUs of 16 GiB.

#include <array>
#include <cstdint>
#include <cstdio>
#include <string_view>

namespace {

std::array<int, 9> devices{0, 1, 2, 3, 4, 5, 6, 7, 8};  // The last is a MIG slice.

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int nvmlInit_v2() { return 0; }
int nvmlShutdown() { return 0; }

int nvmlSystemGetDriverVersion(char* text, unsigned size) {
  return std::snprintf(text, size, "580.1") < 0;
}
int nvmlDeviceGetCount_v2(unsigned* count) {
  *count = 8;
  return 0;
}
int nvmlDeviceGetHandleByIndex_v2(unsigned index, int** device) {
  *device = &devices.at(index);
  return 0;
}
int nvmlDeviceGetHandleByUUID(const char* uuid, int** device) {
  if (std::string_view(uuid) != "MIG-0123") return 6;
  *device = &devices.back();
  return 0;
}
int nvmlDeviceGetUUID(const int* device, char* text, unsigned size) {
  return std::snprintf(text, size, "GPU-%d0ab-cdef", *device) < 0;
}
int nvmlDeviceGetName(const int* /*device*/, char* text, unsigned size) {
  return std::snprintf(text, size, "Stand-in GPU") < 0;
}
int nvmlDeviceGetMemoryInfo(const int* /*device*/, uint64_t* memory) {
  memory[0] = memory[1] = uint64_t{16} << 30;
  memory[2] = 0;
  return 0;
}
int nvmlDeviceGetCudaComputeCapability(const int* /*device*/, int* major, int* minor) {
  *major = 7;
  *minor = 5;
  return 0;
}
}
// NOLINTEND(readability-identifier-naming)
