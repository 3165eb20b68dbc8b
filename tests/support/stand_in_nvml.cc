// The part of NVML that autotune calls, for a host with eight GPUs of 16 GiB.
// STAND_IN_GPU says what ails them: tenant, hot, capped or ecc.

#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

std::array<int, 9> devices{0, 1, 2, 3, 4, 5, 6, 7, 8};  // The last is a MIG slice.

bool Is(std::string_view state) {
  const char* set = std::getenv("STAND_IN_GPU");
  return set != nullptr && set == state;
}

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
int nvmlDeviceGetHandleByIndex_v2(unsigned index, void** device) {
  *device = &devices.at(index);
  return 0;
}
int nvmlDeviceGetHandleByUUID(const char* uuid, void** device) {
  if (std::string_view(uuid) != "MIG-0123") return 6;
  *device = &devices.back();
  return 0;
}
int nvmlDeviceGetUUID(void* device, char* text, unsigned size) {
  return std::snprintf(text, size, "GPU-%d0ab-cdef", *static_cast<int*>(device)) < 0;
}
int nvmlDeviceGetName(void* /*device*/, char* text, unsigned size) {
  return std::snprintf(text, size, "Stand-in GPU") < 0;
}
int nvmlDeviceGetMemoryInfo(void* /*device*/, uint64_t* memory) {
  memory[0] = uint64_t{16} << 30;
  memory[2] = Is("tenant") ? memory[0] / 2 : 0;
  memory[1] = memory[0] - memory[2];
  return 0;
}
int nvmlDeviceGetComputeRunningProcesses_v3(void* /*device*/, unsigned* count, void* /*list*/) {
  *count = Is("tenant") ? 1 : 0;
  return Is("tenant") ? 7 : 0;
}
int nvmlDeviceGetCurrentClocksThrottleReasons(void* /*device*/, uint64_t* reasons) {
  *reasons = Is("hot") ? 0x20 : Is("capped") ? 0x4 : 0;
  return 0;
}
int nvmlDeviceGetTotalEccErrors(void* /*device*/, int kind, int since, uint64_t* count) {
  *count = Is("ecc") && kind == 1 && since == 0 ? 3 : 0;
  return 0;
}
int nvmlDeviceGetCudaComputeCapability(void* /*device*/, int* major, int* minor) {
  *major = 7;
  *minor = 5;
  return 0;
}
}
// NOLINTEND(readability-identifier-naming)
