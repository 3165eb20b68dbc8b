#include "probes/system/hardware/gpus.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include "base/strings.h"

namespace autotune {
namespace {

class Nvml {
 public:
  using Device = void*;

  Nvml() : library_(dlopen("libnvidia-ml.so.1", RTLD_NOW)), started_(Call("nvmlInit_v2")) {}
  ~Nvml() {
    if (started_) Call("nvmlShutdown");
  }
  Nvml(const Nvml&) = delete;
  Nvml& operator=(const Nvml&) = delete;

  // 0 is success, and -1 a function that this driver lacks.
  template <typename... Arguments>
  int Status(const char* name, Arguments... arguments) const {
    void* function = library_ != nullptr ? dlsym(library_, name) : nullptr;
    return function != nullptr ? reinterpret_cast<int (*)(Arguments...)>(function)(arguments...)
                               : -1;
  }

  template <typename... Arguments>
  bool Call(const char* name, Arguments... arguments) const {
    return Status(name, arguments...) == 0;
  }

  template <typename... Arguments>
  std::string Text(const char* name, Arguments... arguments) const {
    std::array<char, 96> text{};
    return Call(name, arguments..., text.data(), unsigned{text.size()}) ? text.data() : "";
  }

 private:
  void* library_;
  bool started_;
};

Gpu Describe(const Nvml& nvml, Nvml::Device device, const std::string& id) {
  std::array<uint64_t, 3> total_free_used{};
  nvml.Call("nvmlDeviceGetMemoryInfo", device, total_free_used.data());
  Nvml::Device whole = device;  // A MIG slice has the capability of the GPU that it is cut from.
  if (id.starts_with("MIG-"))
    nvml.Call("nvmlDeviceGetDeviceHandleFromMigDeviceHandle", device, &whole);
  int major = 0;
  int minor = 0;
  nvml.Call("nvmlDeviceGetCudaComputeCapability", whole, &major, &minor);
  return {id, nvml.Text("nvmlDeviceGetName", device), static_cast<double>(total_free_used[0]),
          static_cast<double>(total_free_used[1]), major};
}

// Null for an id that names no GPU. CUDA also takes the first part of a UUID.
Nvml::Device Resolve(const Nvml& nvml, const std::vector<Nvml::Device>& all,
                     const std::string& id) {
  Nvml::Device device = nullptr;
  if (id.starts_with("MIG-")) nvml.Call("nvmlDeviceGetHandleByUUID", id.c_str(), &device);
  for (size_t i = 0; i < all.size() && device == nullptr; ++i) {
    if (id == std::to_string(i) ||
        (id.starts_with("GPU-") && nvml.Text("nvmlDeviceGetUUID", all[i]).starts_with(id))) {
      device = all[i];
    }
  }
  return device;
}

std::vector<Nvml::Device> AllDevices(const Nvml& nvml) {
  unsigned count = 0;
  nvml.Call("nvmlDeviceGetCount_v2", &count);
  std::vector<Nvml::Device> all;
  for (unsigned i = 0; i < count; ++i) {
    // A GPU that a cgroup withholds has no handle, and CUDA does not number it.
    if (Nvml::Device device = nullptr; nvml.Call("nvmlDeviceGetHandleByIndex_v2", i, &device))
      all.push_back(device);
  }
  return all;
}

GpuHealth HealthOf(const Nvml& nvml, Nvml::Device device) {
  constexpr int kInsufficientSize = 7;  // Asked for a list of none, it still gives the count.
  constexpr int kUncorrected = 1;
  constexpr int kSinceDriverLoad = 0;
  GpuHealth health;
  unsigned tenants = 0;
  const int status = nvml.Status("nvmlDeviceGetComputeRunningProcesses_v3", device, &tenants,
                                 static_cast<void*>(nullptr));
  if (status == 0 || status == kInsufficientSize) health.tenants = tenants;
  uint64_t reasons = 0;
  health.reports_throttling =
      nvml.Call("nvmlDeviceGetCurrentClocksEventReasons", device, &reasons) ||
      nvml.Call("nvmlDeviceGetCurrentClocksThrottleReasons", device, &reasons);
  for (const auto& [bits, cause] :
       {std::pair{0x08U, "a hardware slowdown"}, {0x60U, "heat"}, {0x80U, "the power brake"}}) {
    if ((reasons & bits) != 0) health.throttled_by.insert(cause);
  }
  if (uint64_t errors = 0;
      nvml.Call("nvmlDeviceGetTotalEccErrors", device, kUncorrected, kSinceDriverLoad, &errors)) {
    health.uncorrected_errors = errors;
  }
  return health;
}

}  // namespace

std::vector<GpuHealth> ReadGpuHealth(const std::vector<Gpu>& gpus) {
  if (gpus.empty()) return {};
  const Nvml nvml;
  const std::vector<Nvml::Device> all = AllDevices(nvml);
  std::vector<GpuHealth> health;
  health.reserve(gpus.size());
  for (const Gpu& gpu : gpus) health.push_back(HealthOf(nvml, Resolve(nvml, all, gpu.id)));
  return health;
}

void DetectGpus(Hardware& hardware) {
  const Nvml nvml;
  const std::vector<Nvml::Device> all = AllDevices(nvml);
  hardware.driver = nvml.Text("nvmlSystemGetDriverVersion");
  std::vector<std::string> ids;
  ids.reserve(all.size());
  while (ids.size() < all.size()) ids.push_back(std::to_string(ids.size()));
  if (const char* granted = std::getenv("CUDA_VISIBLE_DEVICES")) ids = Split(granted, ',');
  for (const std::string& id : ids) {
    // As in CUDA, the list ends at the first id that is not valid.
    Nvml::Device device = Resolve(nvml, all, id);
    if (device == nullptr || std::ranges::count(hardware.gpus, id, &Gpu::id) > 0) break;
    hardware.gpus.push_back(Describe(nvml, device, id));
  }
}

}  // namespace autotune
