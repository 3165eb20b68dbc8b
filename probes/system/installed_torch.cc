#include "probes/system/installed_torch.h"

#include <fmt/format.h>

#include <utility>
#include <vector>

#include "base/input_error.h"
#include "base/read_file.h"
#include "base/strings.h"
#include "probes/system/installation.h"
#include "probes/system/process/process_tree.h"

namespace autotune {
namespace {

namespace fs = std::filesystem;

constexpr std::pair<double, double> kOldestTorch{2, 10};

// What follows `start` on the first line that begins with it; "" if none does.
std::string RestOfLine(const std::string& text, std::string_view start) {
  for (const std::string& line : Split(text, '\n')) {
    if (line.starts_with(start)) return line.substr(start.size());
  }
  return "";
}

std::optional<Torch> TorchAt(const fs::path& folder) {
  const std::string quoted = RestOfLine(ReadIfPresent(folder / "version.py"), "__version__ = ");
  if (quoted.size() > 2) return Torch{folder, quoted.substr(1, quoted.size() - 2)};
  for (const char* header : {"headeronly/version.h", "csrc/api/include/torch/version.h"}) {
    const std::string text = ReadIfPresent(folder / "include/torch" / header);
    const auto part = [&](const char* name) {
      return RestOfLine(text, fmt::format("#define TORCH_VERSION_{} ", name));
    };
    if (part("MAJOR").empty()) continue;
    return Torch{folder, fmt::format("{}.{}.{}", part("MAJOR"), part("MINOR"), part("PATCH"))};
  }
  return std::nullopt;
}

// Without importing it, which takes seconds, and never from the working directory.
std::optional<Torch> TorchOf(const std::string& python) {
  constexpr double kAnswerSeconds = 60;
  const Captured found = Capture(
      {{python, "-c",
        "import importlib.util as u; print(u.find_spec('torch').submodule_search_locations[0])"},
       {},
       "/"},
      kAnswerSeconds);
  return found.succeeded ? TorchAt(Split(Trim(found.output), '\n').back()) : std::nullopt;
}

// That of the environment into which pip has put autotune; "" if there is none.
std::string PythonBeside() {
  const fs::path python = OwnProgram().replace_filename("python3");
  std::error_code absent;
  return fs::exists(PrivateFolder(), absent) && fs::exists(python, absent) ? python : "";
}

std::optional<Torch> TorchBeside() {
  return PythonBeside().empty() ? std::nullopt : TorchOf(PythonBeside());
}

// `remembered` is the folder of the PyTorch that a bundled worker was built for, if there is one.
std::optional<Torch> FindTorch(const fs::path& remembered = {}) {
  if (const std::string chosen = Environment("AUTOTUNE_TORCH"); !chosen.empty()) {
    if (std::optional<Torch> torch = TorchAt(fs::absolute(chosen))) return torch;
    const bool is_path = chosen.find('/') != std::string::npos;
    return TorchOf(is_path ? fs::absolute(chosen).string() : chosen);
  }
  std::optional<Torch> torch = TorchBeside();
  if (!torch && !remembered.empty()) torch = TorchAt(remembered);
  return torch ? torch : TorchOf("python3");
}

// {2, 13} of "2.13.1+cu130". Versions that share it can stand in for each other.
std::pair<double, double> ReleaseOf(const std::string& version) {
  std::vector<std::string> parts = Split(version, '.');
  parts.resize(2);
  return {ParseNumber(parts[0]).value_or(0), ParseNumber(parts[1]).value_or(0)};
}

std::string WhereNoTorchIs() {
  if (const std::string chosen = Environment("AUTOTUNE_TORCH"); !chosen.empty()) {
    return fmt::format("AUTOTUNE_TORCH={} is neither a libtorch folder nor a Python that has it",
                       chosen);
  }
  return PythonBeside().empty() ? "python3 has none"
                                : fmt::format("neither {} nor python3 has it", PythonBeside());
}

}  // namespace

fs::path Torch::Root() const {
  return fs::weakly_canonical(folder / "lib/libtorch_cpu.so").parent_path().parent_path();
}

std::string UsersPython() {
  if (std::string chosen = Environment("AUTOTUNE_PYTHON"); !chosen.empty()) return chosen;
  return PythonBeside().empty() ? "python3" : PythonBeside();
}

Torch UsersTorch() {
  const std::optional<Torch> torch = FindTorch();
  if (torch && ReleaseOf(torch->version) >= kOldestTorch) return *torch;
  const std::string oldest = fmt::format("{}.{}", kOldestTorch.first, kOldestTorch.second);
  throw InputError(fmt::format(
      "the built-in models need PyTorch {0} or later, and {1}. Run `pip install 'torch>={0}'`, or "
      "set AUTOTUNE_TORCH to a Python that has it. Tuning a command of your own needs no worker",
      oldest,
      torch ? fmt::format("{} is {}", torch->folder.string(), torch->version) : WhereNoTorchIs()));
}

std::optional<EnvironmentChanges> EnvironmentOfBundledWorker() {
  if (std::error_code absent; !fs::exists(PrivateFolder(), absent)) return EnvironmentChanges();
  const std::vector<std::string> built =
      Split(ReadIfPresent(PrivateFolder() / "worker-torch"), '\n');
  if (built.size() < 2) {
    // It has its own libtorch, which serves until the user asks for another.
    if (Environment("AUTOTUNE_TORCH").empty()) return EnvironmentChanges();
    return std::nullopt;
  }
  const std::optional<Torch> torch = FindTorch(built[1]);
  if (!torch || ReleaseOf(torch->version) != ReleaseOf(built[0])) return std::nullopt;
  const std::string others = Environment("LD_LIBRARY_PATH");
  const std::string libraries = torch->Root() / "lib";
  return EnvironmentChanges{{"LD_LIBRARY_PATH", libraries + (others.empty() ? "" : ":" + others)}};
}

std::string TorchMismatch(const std::string& workers_version) {
  const std::optional<Torch> torch =
      Environment("AUTOTUNE_TORCH").empty() ? TorchBeside() : std::nullopt;
  if (!torch || ReleaseOf(torch->version) == ReleaseOf(workers_version)) return "";
  return fmt::format(
      "The worker trains with its own PyTorch {}, and this environment has {}, whose speeds may "
      "differ. To measure with yours, set AUTOTUNE_TORCH={}.",
      workers_version, torch->version, PythonBeside());
}

}  // namespace autotune
