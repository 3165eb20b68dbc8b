// The part of NVML that autotune calls, for a host with eight GPUs of 16 GiB.
//
// STAND_IN_GPU says what ails them all: tenant, hot, capped, ecc, or no_memory, which is a driver
// that does not tell it. With mig, GPU 2 is cut into two slices. With unlike, GPU 3 is a faster
// one. With t4, they have a real card's name. STAND_IN_FULL lists those that another job has
// filled, as in 05.
//
// scripts/lint compiles this file against NVIDIA's header, which holds it to the real signatures.

#include <array>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>

// NOLINTBEGIN(readability-identifier-naming, performance-enum-size)
#ifdef WITH_NVML_HEADER
#include <nvml.h>
#else
enum nvmlReturn_t {
  NVML_SUCCESS = 0,
  NVML_ERROR_NOT_SUPPORTED = 3,
  NVML_ERROR_NO_PERMISSION = 4,
  NVML_ERROR_NOT_FOUND = 6,
  NVML_ERROR_INSUFFICIENT_SIZE = 7,
};
enum nvmlMemoryErrorType_t { NVML_MEMORY_ERROR_TYPE_UNCORRECTED = 1 };
enum nvmlEccCounterType_t { NVML_VOLATILE_ECC = 0 };
struct nvmlMemory_t {
  unsigned long long total, free, used;
};
struct nvmlProcessInfo_t;
using nvmlDevice_t = struct nvmlDevice_st*;
#endif

static_assert(NVML_ERROR_INSUFFICIENT_SIZE == 7 && NVML_MEMORY_ERROR_TYPE_UNCORRECTED == 1 &&
              NVML_VOLATILE_ECC == 0 && sizeof(nvmlMemory_t) == 24);

struct nvmlDevice_st {
  int index;
};

namespace {

constexpr int kCount = 8;
constexpr int kCut = 2;
// The last two are the slices.
std::array<nvmlDevice_st, kCount + 2> devices{{{0}, {1}, {2}, {3}, {4}, {5}, {6}, {7}, {8}, {9}}};

std::string Setting(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool Is(std::string_view state) { return Setting("STAND_IN_GPU") == state; }

bool IsSlice(nvmlDevice_t device) { return device->index >= kCount; }

bool IsCut(nvmlDevice_t device) { return Is("mig") && device->index == kCut; }

bool IsFull(nvmlDevice_t device) {
  return Setting("STAND_IN_FULL").find(std::to_string(device->index)) != std::string::npos;
}

std::string UuidOf(nvmlDevice_t device) {
  return (IsSlice(device) ? "MIG-" : "GPU-") + std::to_string(device->index) +
         "0ab0000-0000-0000-0000-000000000000";
}

nvmlReturn_t Give(const std::string& text, char* to, unsigned size) {
  std::snprintf(to, size, "%s", text.c_str());
  return NVML_SUCCESS;
}

template <typename T, typename Given>
nvmlReturn_t Give(Given value, T* to) {
  *to = value;
  return NVML_SUCCESS;
}

}  // namespace

extern "C" {

nvmlReturn_t nvmlInit_v2() { return NVML_SUCCESS; }
nvmlReturn_t nvmlShutdown() { return NVML_SUCCESS; }
nvmlReturn_t nvmlSystemGetDriverVersion(char* text, unsigned size) {
  return Give("580.1", text, size);
}
nvmlReturn_t nvmlDeviceGetCount_v2(unsigned* count) { return Give(kCount, count); }
nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t* device) {
  return Give(&devices.at(index), device);
}
nvmlReturn_t nvmlDeviceGetHandleByUUID(const char* uuid, nvmlDevice_t* device) {
  const bool is_older_name = uuid == "MIG-" + UuidOf(&devices[kCut]) + "/1/0";
  return is_older_name ? Give(&devices[kCount], device) : NVML_ERROR_NOT_FOUND;
}
nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char* text, unsigned size) {
  return Give(UuidOf(device), text, size);
}
nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char* text, unsigned size) {
  if (IsSlice(device)) return Give("Stand-in GPU MIG 1g.4gb", text, size);
  if (Is("t4")) return Give("Tesla T4", text, size);
  return Give(Is("unlike") && device->index == 3 ? "Faster GPU" : "Stand-in GPU", text, size);
}
nvmlReturn_t nvmlDeviceGetMigMode(nvmlDevice_t device, unsigned* mode, unsigned* pending) {
  if (!Is("mig")) return NVML_ERROR_NOT_SUPPORTED;
  return Give(*pending = IsCut(device) ? 1 : 0, mode);
}
nvmlReturn_t nvmlDeviceGetMaxMigDeviceCount(nvmlDevice_t /*device*/, unsigned* count) {
  return Give(7, count);
}
nvmlReturn_t nvmlDeviceGetMigDeviceHandleByIndex(nvmlDevice_t /*device*/, unsigned index,
                                                 nvmlDevice_t* slice) {
  return index == 1 || index == 2 ? Give(&devices.at(kCount + index - 1), slice)
                                  : NVML_ERROR_NOT_FOUND;
}
nvmlReturn_t nvmlDeviceGetDeviceHandleFromMigDeviceHandle(nvmlDevice_t /*slice*/,
                                                          nvmlDevice_t* device) {
  return Give(&devices[kCut], device);
}
nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvmlMemory_t* memory) {
  if (Is("no_memory")) return NVML_ERROR_NOT_SUPPORTED;
  if (IsCut(device)) return NVML_ERROR_NO_PERMISSION;
  const unsigned long long total = (IsSlice(device) ? 4ULL : 16ULL) << 30;
  unsigned long long used = Is("tenant") ? total / 2 : 0;
  if (IsFull(device)) used = total - (64 << 20);
  return Give(nvmlMemory_t{total, total - used, used}, memory);
}
nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v3(nvmlDevice_t device, unsigned* count,
                                                     nvmlProcessInfo_t* /*list*/) {
  *count = Is("tenant") || IsFull(device) ? 1 : 0;
  return *count > 0 ? NVML_ERROR_INSUFFICIENT_SIZE : NVML_SUCCESS;
}
nvmlReturn_t nvmlDeviceGetCurrentClocksThrottleReasons(nvmlDevice_t /*device*/,
                                                       unsigned long long* reasons) {
  if (Is("hot")) return Give(0x20, reasons);
  return Give(Is("capped") ? 0x4 : 0, reasons);
}
nvmlReturn_t nvmlDeviceGetTotalEccErrors(nvmlDevice_t /*device*/, nvmlMemoryErrorType_t kind,
                                         nvmlEccCounterType_t since, unsigned long long* count) {
  const bool is_asked = kind == NVML_MEMORY_ERROR_TYPE_UNCORRECTED && since == NVML_VOLATILE_ECC;
  return Give(Is("ecc") && is_asked ? 3 : 0, count);
}
nvmlReturn_t nvmlDeviceGetCudaComputeCapability(nvmlDevice_t device, int* major, int* minor) {
  if (IsSlice(device)) return NVML_ERROR_NOT_SUPPORTED;
  *minor = 5;
  return Give(7, major);
}
}
// NOLINTEND(readability-identifier-naming, performance-enum-size)
