#include "probes/system/installed_torch.h"

#include <fmt/format.h>

#include <filesystem>
#include <optional>
#include <vector>

#include "base/input_error.h"
#include "base/read_file.h"
#include "base/strings.h"
#include "probes/system/installation.h"
#include "probes/system/process/process_tree.h"

namespace autotune {
namespace {

namespace fs = std::filesystem;

constexpr const char* kRebuild =
    "build autotune for it, with `pip install --force-reinstall --no-cache-dir` of its source or "
    "git URL";

struct TorchPackage {
  fs::path folder;
  std::string version;
};

std::optional<TorchPackage> PackageAt(const fs::path& folder) {
  for (const std::string& line : Split(ReadIfPresent(folder / "version.py"), '\n')) {
    const size_t quote = line.find_first_of("'\"");
    if (line.starts_with("__version__") && quote != std::string::npos) {
      return TorchPackage{folder, line.substr(quote + 1, line.size() - quote - 2)};
    }
  }
  return std::nullopt;
}

// Without importing it, which takes seconds, and never from the working directory.
std::optional<TorchPackage> PackageOf(const std::string& python) {
  constexpr double kAnswerSeconds = 60;
  const Captured found = Capture(
      {{python, "-c",
        "import importlib.util as u; print(u.find_spec('torch').submodule_search_locations[0])"},
       {},
       "/"},
      kAnswerSeconds);
  return found.succeeded ? PackageAt(Split(Trim(found.output), '\n').back()) : std::nullopt;
}

// That of the environment into which pip has put autotune.
std::optional<TorchPackage> PackageBeside() {
  const fs::path python = OwnProgram().replace_filename("python3");
  std::error_code absent;
  return fs::exists(PrivateFolder(), absent) && fs::exists(python, absent) ? PackageOf(python)
                                                                           : std::nullopt;
}

// "2.13" of "2.13.1+cu130". Releases that share it can stand in for each other.
std::string ReleaseOf(const std::string& version) {
  return version.substr(0, version.find('.', version.find('.') + 1));
}

}  // namespace

EnvironmentChanges TorchEnvironment() {
  const std::vector<std::string> built =
      Split(ReadIfPresent(PrivateFolder() / "worker-torch"), '\n');
  if (built.size() < 2) return {};
  std::optional<TorchPackage> torch;
  if (const std::string chosen = Environment("AUTOTUNE_TORCH"); !chosen.empty()) {
    torch = PackageAt(chosen);
    const bool is_path = chosen.find('/') != std::string::npos;
    if (!torch) torch = PackageOf(is_path ? fs::absolute(chosen).string() : chosen);
  } else {
    torch = PackageBeside();
    if (!torch) torch = PackageAt(built[1]);
    if (!torch) torch = PackageOf("python3");
  }
  if (!torch || ReleaseOf(torch->version) != ReleaseOf(built[0])) {
    throw InputError(fmt::format(
        "the worker was built for PyTorch {}, and {}. Run `pip install 'torch=={}.*'`, or set "
        "AUTOTUNE_TORCH to a Python that has it{}. Tuning a command of your own needs no worker",
        built[0],
        torch ? fmt::format("{} is {}", torch->folder.string(), torch->version)
              : "none is installed",
        ReleaseOf(built[0]), torch ? std::string("; or keep yours and ") + kRebuild : ""));
  }
  // conda's package holds only links to the libraries, beside which is what they need.
  const fs::path libraries =
      fs::weakly_canonical(torch->folder / "lib/libtorch_cpu.so").parent_path();
  const std::string others = Environment("LD_LIBRARY_PATH");
  return {{"LD_LIBRARY_PATH", libraries.string() + (others.empty() ? "" : ":" + others)}};
}

std::string TorchMismatch(const std::string& workers_version) {
  const std::optional<TorchPackage> torch =
      Environment("AUTOTUNE_TORCH").empty() ? PackageBeside() : std::nullopt;
  if (!torch || ReleaseOf(torch->version) == ReleaseOf(workers_version)) return "";
  return fmt::format(
      "The worker trains with its own PyTorch {}, and this environment has {}, whose speeds may "
      "differ. To measure with yours, {}.",
      workers_version, torch->version, kRebuild);
}

}  // namespace autotune
