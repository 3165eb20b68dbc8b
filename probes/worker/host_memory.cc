#include "probes/worker/host_memory.h"

#include <malloc.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <stdexcept>

namespace autotune::worker {
namespace {

// Writing 5 here resets VmHWM to what is resident now.
constexpr const char* kClearRefs = "/proc/self/clear_refs";

}  // namespace

// A preloaded allocator, such as jemalloc, keeps what it likes.
bool CanForgetHostPeak() {
  const char* preloaded = std::getenv("LD_PRELOAD");
  return (preloaded == nullptr || *preloaded == '\0') && access(kClearRefs, W_OK) == 0;
}

void ForgetHostPeak() {
  malloc_trim(0);
  if (!(std::ofstream(kClearRefs) << 5 << std::flush)) {
    throw std::runtime_error("the kernel does not reset the peak of memory");
  }
}

}  // namespace autotune::worker
