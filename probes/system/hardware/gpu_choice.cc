#include "probes/system/hardware/gpu_choice.h"

#include <algorithm>
#include <numeric>
#include <string_view>

namespace autotune {
namespace {

// CUDA tells the UUID of a MIG slice without saying that it is one.
std::string_view WithoutKind(std::string_view uuid) { return uuid.substr(uuid.find('-') + 1); }

}  // namespace

bool IsTaken(const Gpu& gpu, const std::vector<Gpu>& all) {
  constexpr double kIdle = 0.9;  // The driver and a display take a little of any GPU.
  const double most = std::ranges::max(all, {}, &Gpu::free_bytes).free_bytes;
  return gpu.free_bytes < kIdle * std::min(gpu.memory_bytes, most);
}

std::vector<Gpu> IdleFirst(std::vector<Gpu> gpus, size_t count) {
  std::vector<size_t> order(gpus.size());
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, {}, [&](size_t i) {
    return IsTaken(gpus[i], gpus) ? std::pair(1, -gpus[i].free_bytes) : std::pair(0, 0.0);
  });
  const auto rest = order.begin() + static_cast<int64_t>(std::min(count, order.size()));
  std::sort(order.begin(), rest);
  std::sort(rest, order.end());
  std::vector<Gpu> arranged;
  arranged.reserve(gpus.size());
  for (const size_t i : order) arranged.push_back(std::move(gpus[i]));
  return arranged;
}

std::vector<Gpu> ArrangedFor(const std::vector<Gpu>& gpus, const std::vector<int64_t>& places) {
  const bool takes_the_first =
      !places.empty() && std::ranges::max(places) + 1 == std::ssize(places);
  return takes_the_first ? IdleFirst(gpus, places.size()) : gpus;
}

std::optional<size_t> PlaceOf(const GpuReport& report, const std::vector<Gpu>& shown) {
  for (size_t i = 0; i < shown.size() && !report.uuid.empty(); ++i) {
    if (WithoutKind(shown[i].uuid) == WithoutKind(report.uuid)) return i;
  }
  if (report.index < 0 || report.index >= std::ssize(shown)) return std::nullopt;
  // Older releases of CUDA give a slice the UUID of the GPU that it is cut from.
  const std::string& there = shown[report.index].uuid;
  const bool is_another = !report.uuid.empty() && there.starts_with("GPU-");
  return is_another ? std::nullopt : std::optional<size_t>(report.index);
}

Gpu GpuOf(const GpuReport& report, const std::vector<Gpu>& shown) {
  const std::optional<size_t> place = PlaceOf(report, shown);
  Gpu gpu = place ? shown[*place]
                  : Gpu{.name = report.name.empty() ? "GPU" : report.name,
                        .capability = report.capability,
                        .uuid = report.uuid};
  if (gpu.memory_bytes == 0) {
    gpu.memory_bytes = report.total_bytes;
    gpu.free_bytes = report.capacity_bytes;
  }
  return gpu;
}

double ContextBytes(const std::vector<Gpu>& shown, const std::vector<GpuReport>& reports) {
  double most = 0;
  for (const GpuReport& report : reports) {
    if (report.capacity_bytes == 0) continue;
    most = std::max(most, GpuOf(report, shown).free_bytes - report.capacity_bytes);
  }
  return most;
}

}  // namespace autotune
