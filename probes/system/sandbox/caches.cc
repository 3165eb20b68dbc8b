#include "probes/system/sandbox/caches.h"

#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <set>
#include <string>
#include <utility>

#include "base/paths.h"
#include "base/strings.h"

namespace autotune {
namespace {

namespace fs = std::filesystem;

// The name that Python's getpass.getuser() gives.
std::string UserName(const Command& command) {
  for (const char* variable : {"LOGNAME", "USER", "LNAME", "USERNAME"}) {
    if (!VariableOf(command, variable).empty()) return VariableOf(command, variable);
  }
  const passwd* user = getpwuid(geteuid());
  return user != nullptr ? user->pw_name : "uid_" + std::to_string(geteuid());
}

bool LooksLikeCheckpoint(const fs::path& file) {
  static const std::set<fs::path> kExtensions{".ckpt", ".h5",  ".keras",      ".msgpack",
                                              ".pt",   ".pth", ".safetensors"};
  return kExtensions.contains(file.extension()) || file.filename() == "pytorch_model.bin" ||
         file.stem().extension() == ".pth";
}

// Libraries keep the weights that they download further down than this looks.
bool HoldsCheckpoint(const fs::path& folder) {
  constexpr int kDeepest = 2;
  constexpr size_t kMostEntries = 20'000;
  std::error_code error;
  size_t seen = 0;
  for (fs::recursive_directory_iterator
           entry(folder, fs::directory_options::skip_permission_denied, error),
       end;
       !error && entry != end && ++seen < kMostEntries; entry.increment(error)) {
    if (LooksLikeCheckpoint(entry->path())) return true;
    if (entry.depth() == kDeepest) entry.disable_recursion_pending();
  }
  return false;
}

class CacheFinder {
 public:
  explicit CacheFinder(const Command& command)
      : command_(command), home_(VariableOf(command, "HOME")) {}

  // People also put their own files in ~/.cache, HF_HOME and the like, so only the libraries' own
  // folders within those count.
  std::vector<fs::path> Find() && {
    const bool has_gpus = access("/dev/nvidiactl", F_OK) == 0;
    const fs::path temporary = TemporaryFolder(command_);
    const fs::path cache = Root("XDG_CACHE_HOME", home_ / ".cache");
    const fs::path hugging_face = Root("HF_HOME", cache / "huggingface");
    const fs::path torch = Root("TORCH_HOME", cache / "torch");
    const fs::path keras = Root("KERAS_HOME", home_ / ".keras");
    Add("HF_HUB_CACHE", hugging_face / "hub", true);
    Add("HF_DATASETS_CACHE", hugging_face / "datasets", true);
    Add("HF_XET_CACHE", hugging_face / "xet", false);
    Add("HF_MODULES_CACHE", hugging_face / "modules", false);
    Add("TORCH_EXTENSIONS_DIR", cache / "torch_extensions", has_gpus);
    Add("TORCHINDUCTOR_CACHE_DIR", temporary / ("torchinductor_" + UserName(command_)), true);
    Add("PYTORCH_KERNEL_CACHE_PATH", cache / "torch/kernels", has_gpus);
    Add("TRITON_CACHE_DIR", home_ / ".triton/cache", has_gpus);
    Add("CUDA_CACHE_PATH", home_ / ".nv/ComputeCache", has_gpus);
    Add("TFDS_DATA_DIR", home_ / "tensorflow_datasets", false);
    // This is a list of places to look in, and none of them is ever made.
    for (const std::string& folder : Split(VariableOf(command_, "NLTK_DATA"), ':')) {
      if (!folder.empty() && !HoldsCheckpoint(Resolved(folder))) AddUsual(Resolved(folder), false);
    }
    AddUsual(home_ / "nltk_data", false);
    Add("TIKTOKEN_CACHE_DIR", temporary / "data-gym-cache", false);
    Add("JAX_COMPILATION_CACHE_DIR", {}, false);
    AddUsual(torch / "hub", true);
    for (const char* downloads : {"datasets", "models"}) AddUsual(keras / downloads, false);
    std::erase_if(caches_, [&](const fs::path& folder) { return HoldsTheJob(folder); });
    return std::move(caches_);
  }

 private:
  fs::path Resolved(const std::string& text) const {
    std::error_code error;
    return fs::weakly_canonical(
        text.starts_with("~/") ? home_ / text.substr(2) : command_.directory / text, error);
  }

  fs::path Root(const char* variable, const fs::path& usual) const {
    const std::string chosen = VariableOf(command_, variable);
    return chosen.empty() ? usual : Resolved(chosen);
  }

  // A missing folder is made only for a library that most jobs use.
  void AddUsual(const fs::path& folder, bool is_likely) {
    std::error_code absent;
    if (folder.is_absolute() && (is_likely || fs::is_directory(folder, absent))) {
      caches_.push_back(Resolved(folder));
    }
  }

  // A variable may name any folder, such as the whole of a scratch disk.
  void Add(const char* variable, const fs::path& usual, bool is_likely) {
    const std::string chosen = VariableOf(command_, variable);
    if (chosen.empty()) {
      AddUsual(usual, is_likely);
      return;
    }
    const fs::path folder = Resolved(chosen);
    if (!HoldsCheckpoint(folder)) caches_.push_back(folder);
  }

  // True if the command runs in the folder, or names a path there.
  bool HoldsTheJob(const fs::path& folder) const {
    std::vector<std::string> paths{"."};
    for (const std::string& argument : command_.arguments) paths.push_back(PathIn(argument));
    return std::ranges::any_of(
        paths, [&](const std::string& path) { return IsWithin(Resolved(path), folder); });
  }

  const Command& command_;
  fs::path home_;
  std::vector<fs::path> caches_;
};

}  // namespace

std::vector<fs::path> LibraryCaches(const Command& command) { return CacheFinder(command).Find(); }

}  // namespace autotune
