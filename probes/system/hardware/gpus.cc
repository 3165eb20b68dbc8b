#include "probes/system/hardware/gpus.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include "base/environment.h"
#include "base/strings.h"
#include "probes/system/hardware/cuda_order.h"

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

// A GPU, or a MIG slice of one.
struct Card {
  Nvml::Device device = nullptr;
  Nvml::Device whole = nullptr;  // The GPU that a slice is cut from.
  std::string index;             // That GPU's.
  std::string whole_uuid;
  std::string uuid;

  bool is_slice() const { return device != whole; }
};

// A GPU in MIG mode computes only through its slices.
std::vector<Nvml::Device> UsableParts(const Nvml& nvml, Nvml::Device whole) {
  unsigned mode = 0;
  unsigned pending = 0;
  if (!nvml.Call("nvmlDeviceGetMigMode", whole, &mode, &pending) || mode == 0) return {whole};
  unsigned most = 0;
  nvml.Call("nvmlDeviceGetMaxMigDeviceCount", whole, &most);
  std::vector<Nvml::Device> slices;
  for (unsigned i = 0; i < most; ++i) {
    if (Nvml::Device slice = nullptr;
        nvml.Call("nvmlDeviceGetMigDeviceHandleByIndex", whole, i, &slice))
      slices.push_back(slice);
  }
  return slices;
}

std::vector<Card> AllCards(const Nvml& nvml) {
  unsigned count = 0;
  nvml.Call("nvmlDeviceGetCount_v2", &count);
  std::vector<Card> all;
  for (unsigned i = 0, index = 0; i < count; ++i) {
    // A GPU that a cgroup withholds has no handle, and CUDA does not number it.
    Nvml::Device whole = nullptr;
    if (!nvml.Call("nvmlDeviceGetHandleByIndex_v2", i, &whole)) continue;
    for (Nvml::Device part : UsableParts(nvml, whole)) {
      all.push_back({part, whole, std::to_string(index), nvml.Text("nvmlDeviceGetUUID", whole),
                     nvml.Text("nvmlDeviceGetUUID", part)});
    }
    ++index;
  }
  return all;
}

// Nothing for an id that names no GPU. CUDA also takes the first part of a UUID.
std::optional<Card> Resolve(const Nvml& nvml, const std::vector<Card>& all, const std::string& id) {
  const bool is_uuid = id.starts_with("GPU-") || id.starts_with("MIG-");
  for (const Card& card : all) {
    if (is_uuid ? card.uuid.starts_with(id) || card.whole_uuid.starts_with(id) : card.index == id)
      return card;
  }
  // Older drivers name a slice as MIG-GPU-.../1/0.
  Card slice{.uuid = id};
  if (!id.starts_with("MIG-") || !nvml.Call("nvmlDeviceGetHandleByUUID", id.c_str(), &slice.device))
    return std::nullopt;
  nvml.Call("nvmlDeviceGetDeviceHandleFromMigDeviceHandle", slice.device, &slice.whole);
  return slice;
}

Gpu Describe(const Nvml& nvml, const Card& card, const std::string& id) {
  // This fails on a GPU that shares the host's memory, and in some containers.
  std::array<uint64_t, 3> total_free_used{};
  if (!nvml.Call("nvmlDeviceGetMemoryInfo", card.device, total_free_used.data()))
    total_free_used = {};
  int major = 0;
  int minor = 0;
  nvml.Call("nvmlDeviceGetCudaComputeCapability", card.whole != nullptr ? card.whole : card.device,
            &major, &minor);
  return {.id = card.is_slice() && !id.starts_with("MIG-") ? card.uuid : id,
          .name = nvml.Text("nvmlDeviceGetName", card.device),
          .memory_bytes = static_cast<double>(total_free_used[0]),
          .free_bytes = static_cast<double>(total_free_used[1]),
          .capability = major,
          .uuid = card.uuid};
}

// NVML numbers GPUs by their bus. CUDA puts the fastest first, unless it is told otherwise.
bool MayDifferInOrder(const Nvml& nvml, const std::vector<Card>& all) {
  std::set<std::string> names;
  for (const Card& card : all) names.insert(nvml.Text("nvmlDeviceGetName", card.whole));
  return names.size() > 1 && Environment("CUDA_DEVICE_ORDER") != "PCI_BUS_ID" &&
         std::ranges::none_of(all, &Card::is_slice);
}

std::vector<std::string> GrantedIds(const std::vector<Card>& all) {
  if (const char* granted = std::getenv("CUDA_VISIBLE_DEVICES")) return Split(granted, ',');
  std::vector<std::string> ids;
  for (const Card& card : all) {
    if (ids.empty() || ids.back() != card.index) ids.push_back(card.index);
  }
  return ids;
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
  const std::vector<Card> all = AllCards(nvml);
  std::vector<GpuHealth> health;
  health.reserve(gpus.size());
  for (const Gpu& gpu : gpus) {
    const std::optional<Card> card = Resolve(nvml, all, gpu.id);
    health.push_back(card ? HealthOf(nvml, card->device) : GpuHealth());
  }
  return health;
}

void DetectGpus(Hardware& hardware) {
  const Nvml nvml;
  const std::vector<Card> all = AllCards(nvml);
  hardware.driver = nvml.Text("nvmlSystemGetDriverVersion");
  const bool needs_uuids = MayDifferInOrder(nvml, all);
  std::vector<std::string> ids = GrantedIds(all);
  if (needs_uuids) ids = UuidsInCudaOrder().value_or(ids);
  for (const std::string& id : ids) {
    // As in CUDA, the list ends at the first id that is not valid.
    const std::optional<Card> card = Resolve(nvml, all, id);
    if (!card || std::ranges::count(hardware.gpus, id, &Gpu::id) > 0) break;
    // A process that can see a slice uses that one alone, whatever else it was granted.
    if (card->is_slice()) {
      hardware.gpus = {Describe(nvml, *card, id)};
      break;
    }
    hardware.gpus.push_back(Describe(nvml, *card, needs_uuids ? card->uuid : id));
  }
}

}  // namespace autotune
