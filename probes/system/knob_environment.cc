#include "probes/system/knob_environment.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/strings.h"

namespace autotune {
namespace {

// "" if it is not installed.
std::string AllocatorLibrary(const std::string& allocator) {
  const std::vector<std::string> names =
      allocator == "jemalloc"
          ? std::vector<std::string>{"libjemalloc.so.2"}
          : std::vector<std::string>{"libtcmalloc_minimal.so.4", "libtcmalloc.so.4"};
  utsname system{};
  uname(&system);
  std::vector<std::string> folders = Split(Environment("LD_LIBRARY_PATH"), ':');
  if (const std::string conda = Environment("CONDA_PREFIX"); !conda.empty()) {
    folders.push_back(conda + "/lib");
  }
  folders.insert(folders.end(),
                 {"/usr/local/lib", fmt::format("/usr/lib/{}-linux-gnu", system.machine),
                  "/usr/lib64", "/usr/lib"});
  for (const std::string& folder : folders) {
    for (const std::string& name : names) {
      const std::string path = std::filesystem::path(folder) / name;
      // LD_PRELOAD splits at spaces.
      if (folder.starts_with('/') && path.find(' ') == std::string::npos &&
          access(path.c_str(), R_OK) == 0) {
        return path;
      }
    }
  }
  return "";
}

}  // namespace

std::vector<std::string> InstalledAllocators() {
  std::vector<std::string> allocators{"default", "retain"};
  for (const char* allocator : {"jemalloc", "tcmalloc"}) {
    if (!AllocatorLibrary(allocator).empty()) allocators.emplace_back(allocator);
  }
  return allocators;
}

EnvironmentChanges ThreadEnvironment(int64_t threads) {
  return {{"OMP_NUM_THREADS", std::to_string(threads)},
          {"MKL_NUM_THREADS", std::to_string(threads)}};
}

EnvironmentChanges OtherThreadEnvironment(int64_t threads) {
  return {{"TF_NUM_INTRAOP_THREADS", std::to_string(threads)},
          {"PJRT_NPROC", std::to_string(threads)}};
}

EnvironmentChanges AllocatorEnvironment(const std::string& allocator) {
  if (allocator == "retain") {
    // glibc then serves large blocks from its heap and keeps them, so a step faults no new pages.
    return {{"MALLOC_MMAP_MAX_", "0"}, {"MALLOC_TRIM_THRESHOLD_", "1099511627776"}};
  }
  if (allocator != "jemalloc" && allocator != "tcmalloc") return {};
  const std::string others = Environment("LD_PRELOAD");
  return {{"LD_PRELOAD", AllocatorLibrary(allocator) + (others.empty() ? "" : ":" + others)}};
}

EnvironmentChanges GpuEnvironment(const std::vector<Gpu>& granted, size_t count) {
  if (count > 0 && !granted.empty() && granted.front().id.empty()) return {};
  std::vector<std::string> ids;
  for (size_t i = 0; i < count && i < granted.size(); ++i) ids.push_back(granted[i].id);
  return {{"CUDA_VISIBLE_DEVICES", fmt::format("{}", fmt::join(ids, ","))}};
}

EnvironmentChanges InheritedTuning() {
  constexpr std::array kPrefixes{
      "LD_PRELOAD",    "GLIBC_TUNABLES", "MALLOC_",   "OMP_",       "KMP_",
      "MKL_",          "ONEDNN_",        "DNNL_",     "NCCL_",      "PYTORCH_",
      "KERAS_BACKEND", "TF_NUM_",        "XLA_FLAGS", "PJRT_NPROC", "THP_MEM_ALLOC_ENABLE"};
  EnvironmentChanges found = WholeEnvironment();
  std::erase_if(found, [&](const auto& variable) {
    return std::ranges::none_of(
        kPrefixes, [&](const char* prefix) { return variable.first.starts_with(prefix); });
  });
  return found;
}

}  // namespace autotune
