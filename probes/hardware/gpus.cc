#include "probes/hardware/gpus.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "search/text.h"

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

  // Every NVML function returns 0 on success.
  template <typename... Arguments>
  bool Call(const char* name, Arguments... arguments) const {
    void* function = library_ != nullptr ? dlsym(library_, name) : nullptr;
    return function != nullptr &&
           reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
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

}  // namespace

void DetectGpus(Hardware& hardware) {
  const Nvml nvml;
  unsigned count = 0;
  if (!nvml.Call("nvmlDeviceGetCount_v2", &count)) return;
  hardware.driver = nvml.Text("nvmlSystemGetDriverVersion");
  std::vector<Nvml::Device> all;
  std::vector<std::string> ids;
  for (unsigned i = 0; i < count; ++i) {
    // A GPU that a cgroup withholds has no handle, and CUDA does not number it.
    if (Nvml::Device device = nullptr; nvml.Call("nvmlDeviceGetHandleByIndex_v2", i, &device)) {
      ids.push_back(std::to_string(all.size()));
      all.push_back(device);
    }
  }
  if (const char* granted = std::getenv("CUDA_VISIBLE_DEVICES")) ids = Split(granted, ',');
  for (const std::string& id : ids) {
    // As in CUDA, the list ends at the first id that is not valid.
    Nvml::Device device = Resolve(nvml, all, id);
    if (device == nullptr || std::ranges::count(hardware.gpus, id, &Gpu::id) > 0) break;
    hardware.gpus.push_back(Describe(nvml, device, id));
  }
}

}  // namespace autotune
