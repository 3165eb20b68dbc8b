#include "probes/worker/trace/hollow_memory.h"

#include <c10/core/CPUAllocator.h>
#include <sys/mman.h>

#include <limits>
#include <map>
#include <new>

namespace autotune::worker {
namespace {

class HollowAllocator : public c10::Allocator {
 public:
  // It is never destroyed, since tensors may outlive every other object.
  static HollowAllocator& Only() {
    static auto* const kOnly = new HollowAllocator;
    return *kOnly;
  }

  c10::DataPtr allocate(size_t bytes) override {
    if (bytes == 0) return {nullptr, at::kCPU};
    void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED) throw std::bad_alloc();
    live[pages] = {static_cast<int64_t>(bytes), role::kActivations, ++time};
    return {pages, pages, Release, at::kCPU};
  }

  c10::DeleterFnPtr raw_deleter() const override { return Release; }

  void copy_data(void* to, const void* from, size_t bytes) const override {
    default_copy_data(to, from, bytes);
  }

  std::map<const void*, TracedBlock> live;
  std::vector<TracedBlock> released;
  int64_t time = 0;

 private:
  static void Release(void* pages) {
    if (pages == nullptr) return;
    HollowAllocator& only = Only();
    TracedBlock& block = only.released.emplace_back(only.live.extract(pages).mapped());
    block.died = ++only.time;
    munmap(pages, block.bytes);
  }
};

}  // namespace

void UseHollowMemory() {
  c10::SetCPUAllocator(&HollowAllocator::Only(), std::numeric_limits<uint8_t>::max());
}

std::string* RoleOf(const at::Tensor& tensor) {
  if (!tensor.defined() || !tensor.has_storage()) return nullptr;
  auto& live = HollowAllocator::Only().live;
  const auto block = live.find(tensor.storage().data());
  return block != live.end() ? &block->second.role : nullptr;
}

void BeginBlocksOfStep() {
  HollowAllocator& memory = HollowAllocator::Only();
  memory.released.clear();
  memory.time = 0;
  for (auto& [pages, block] : memory.live) block.born = 0;
}

std::vector<TracedBlock> BlocksOfStep() {
  const HollowAllocator& memory = HollowAllocator::Only();
  std::vector<TracedBlock> blocks = memory.released;
  for (const auto& [pages, block] : memory.live) blocks.emplace_back(block).died = memory.time + 1;
  return blocks;
}

}  // namespace autotune::worker
