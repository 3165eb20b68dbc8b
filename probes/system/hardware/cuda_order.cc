#include "probes/system/hardware/cuda_order.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <stdexcept>

#include "base/file_descriptor.h"
#include "base/strings.h"
#include "probes/system/process/process_tree.h"

namespace autotune {
namespace {

[[noreturn]] void PrintCudaUuids() {
  void* library = dlopen("libcuda.so.1", RTLD_NOW);
  const auto call = [&]<typename... Arguments>(const char* name, Arguments... arguments) {
    void* function = library != nullptr ? dlsym(library, name) : nullptr;
    if (function == nullptr ||
        reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) != 0) {
      throw std::runtime_error(name);
    }
  };
  int count = 0;
  call("cuInit", 0U);
  call("cuDeviceGetCount", &count);
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    int device = 0;
    std::array<unsigned char, 16> uuid{};
    call("cuDeviceGet", &device, ordinal);
    call("cuDeviceGetUuid", uuid.data(), device);
    std::string text = "GPU";
    for (size_t i = 0; i < uuid.size(); ++i) {
      const bool begins_group = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0);
      text += fmt::format("{}{:02x}", begins_group ? "-" : "", uuid[i]);
    }
    WriteAll(STDOUT_FILENO, text + '\n');
  }
  _exit(0);
}

}  // namespace

std::optional<std::vector<std::string>> UuidsInCudaOrder() {
  constexpr double kAnswerSeconds = 60;
  // In a process of its own, since one that has started CUDA has threads, and cannot safely fork.
  const Captured answer = Capture({.enter = PrintCudaUuids}, kAnswerSeconds);
  if (!answer.succeeded) return std::nullopt;
  std::vector<std::string> uuids = Split(answer.output, '\n');
  std::erase_if(uuids, [](const std::string& line) { return !line.starts_with("GPU-"); });
  return uuids;
}

}  // namespace autotune
