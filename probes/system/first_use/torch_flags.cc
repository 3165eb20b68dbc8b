#include "probes/system/first_use/torch_flags.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/environment.h"
#include "base/input_error.h"

namespace autotune {
namespace {

namespace fs = std::filesystem;

struct CudaHeader {
  const char* name;
  const char* conda_package;
};

// Those that c10d's NCCL backend includes.
constexpr std::array<CudaHeader, 6> kCudaHeaders{{{"cuda_runtime_api.h", "cuda-cudart-dev"},
                                                  {"cublas_v2.h", "libcublas-dev"},
                                                  {"cusparse.h", "libcusparse-dev"},
                                                  {"cusolverDn.h", "libcusolver-dev"},
                                                  {"nccl.h", "nccl"},
                                                  {"crt/host_config.h", "cuda-crt"}}};

bool IsThere(const fs::path& path) {
  std::error_code absent;
  return fs::exists(path, absent);
}

// Wheels keep CUDA in sibling packages, conda under targets/, and a toolkit under CUDA_HOME.
// PyTorch's own come first, since they are the ones that it was built with.
std::vector<fs::path> CudaRoots(const Torch& torch) {
  const fs::path packages = torch.folder.parent_path();
  std::vector<fs::path> roots;
  for (const fs::path& parent : {packages / "nvidia", torch.Root() / "targets"}) {
    std::error_code absent;
    roots.insert(roots.end(), fs::directory_iterator(parent, absent), fs::directory_iterator());
  }
  std::ranges::sort(roots);
  roots.insert(roots.end(), {torch.Root(), packages / "triton/backends/nvidia"});
  if (!Environment("CUDA_HOME").empty()) roots.push_back(fs::absolute(Environment("CUDA_HOME")));
  roots.insert(roots.end(), {"/usr/local/cuda", "/usr"});
  return roots;
}

std::string RemedyForCudaHeaders(const Torch& torch, const std::vector<std::string>& packages) {
  if (IsThere(torch.Root() / "conda-meta")) {
    return fmt::format("Run `conda install -c conda-forge {}`, or set", fmt::join(packages, " "));
  }
  if (!IsThere(torch.folder / "version.py")) return "Set";
  return fmt::format("They come with its dependencies: run `pip install 'torch=={}'`, or set",
                     torch.version);
}

void AddCudaHeaders(const Torch& torch, std::vector<std::string>& flags) {
  const std::vector<fs::path> roots = CudaRoots(torch);
  std::vector<std::string> missing;
  std::vector<std::string> packages;
  for (const CudaHeader& header : kCudaHeaders) {
    const auto root = std::ranges::find_if(
        roots, [&](const fs::path& one) { return IsThere(one / "include" / header.name); });
    if (root == roots.end()) {
      missing.emplace_back(header.name);
      packages.emplace_back(header.conda_package);
    } else if (*root != "/usr") {  // Naming it would upset the order of the compiler's own folders.
      flags.insert(flags.end(), {"-isystem", *root / "include"});
    }
  }
  if (missing.empty()) return;
  throw InputError(fmt::format(
      "{} is a CUDA build of PyTorch, and building the worker for it takes these headers: {}. {} "
      "CUDA_HOME to a toolkit that has them",
      torch.folder.string(), fmt::join(missing, ", "), RemedyForCudaHeaders(torch, packages)));
}

}  // namespace

TorchFlags FlagsFor(const Torch& torch) {
  const fs::path include = torch.Root() / "include";
  const fs::path lib = torch.Root() / "lib";
  for (const fs::path& needed : {lib / "libtorch_cpu.so", include / "ATen/ATen.h"}) {
    if (IsThere(needed)) continue;
    throw InputError(fmt::format(
        "building the worker takes {}, which this PyTorch lacks. Run `pip install "
        "--force-reinstall 'torch=={}'`, or set AUTOTUNE_TORCH to a Python with a whole one",
        needed.string(), torch.version));
  }
  TorchFlags flags{
      .compile = {"-DUSE_DISTRIBUTED", "-DUSE_C10D_GLOO", "-isystem",
                  include / "torch/csrc/api/include"},
      // libtorch finds its own dependencies at run time; the driver's library may not be installed.
      .link = {lib / "libtorch_cpu.so", lib / "libc10.so", "-Wl,--allow-shlib-undefined",
               "-Xlinker", "-rpath", "-Xlinker", lib}};
  if (include != "/usr/include") flags.compile.insert(flags.compile.end(), {"-isystem", include});
  if (!IsThere(lib / "libtorch_cuda.so")) return flags;
  flags.compile.insert(flags.compile.end(), {"-DUSE_C10D_NCCL", "-DAUTOTUNE_WITH_CUDA"});
  AddCudaHeaders(torch, flags.compile);
  flags.link.insert(flags.link.begin(), {lib / "libtorch_cuda.so", lib / "libc10_cuda.so"});
  return flags;
}

}  // namespace autotune
