#include "probes/system/first_use/compile_worker.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <list>
#include <optional>
#include <thread>

#include "base/input_error.h"
#include "base/read_file.h"
#include "base/scratch_folder.h"
#include "base/strings.h"
#include "base/write_file.h"
#include "probes/system/hardware/hardware.h"
#include "probes/system/installation.h"
#include "probes/system/process/interrupt.h"
#include "probes/system/process/process_tree.h"

namespace autotune {
namespace {

namespace fs = std::filesystem;

// Sources that are compiled as one, since libtorch's headers take most of each file's time.
struct CompileUnit {
  std::vector<fs::path> sources;
  std::vector<std::string> flags;
};

void AddWords(std::vector<std::string>& words, const std::vector<std::string>& more) {
  words.insert(words.end(), more.begin(), more.end());
}

// The longest comes first. The code around libtorch's calls gains nothing from more than -O1.
std::vector<CompileUnit> CompileUnits(const TorchFlags& torch) {
  const fs::path worker = WorkerSources() / "probes/worker";
  const fs::path decode = worker / "input/decode.cc";
  const fs::path no_decode = worker / "input/no_decode.cc";
  CompileUnit training{.flags = {"-O1", "-isystem", worker / "gloo_declarations", "-idirafter",
                                 worker / "cuda_declarations"}};
  CompileUnit models{.flags = {"-O1"}};
  for (const fs::path& file : FilesUnder(WorkerSources())) {
    if (file.extension() != ".cc" || file == decode || file == no_decode) continue;
    (file.parent_path() == WorkerSources() / "models" ? models : training).sources.push_back(file);
  }
  AddWords(training.flags, torch.compile);
  AddWords(models.flags, torch.compile);
  return {training,
          models,
          {{DecoderLibraries().empty() ? no_decode : decode},
           {"-O2", "-I", WorkerSources() / "decoders/include"}}};
}

// One call of the compiler, whose files last as long as this object.
class CompilerCall {
 public:
  // The call is `command`, then `source` as a file unless that is empty, then the output's name.
  CompilerCall(Command command, const std::string& source) {
    if (!source.empty()) {
      ReplaceFile(scratch_.path() / "unit.cc", source);
      AddWords(command.arguments, {"-c", scratch_.path() / "unit.cc"});
    }
    AddWords(command.arguments, {"-o", output()});
    command.environment["TMPDIR"] = scratch_.path();
    tree_.emplace(std::vector{command}, scratch_.path() / "log", scratch_.path());
  }

  fs::path output() const { return scratch_.path() / "output"; }

  // Throws InputError if it has failed.
  bool IsDone() {
    if (tree_->Exits().empty()) return false;
    if (tree_->Exits().front().clean()) return true;
    throw InputError(fmt::format(
        "the worker could not be built: the compiler {}. Set CXX to try another compiler, or "
        "AUTOTUNE_TORCH to try another PyTorch.\n{}",
        tree_->Exits().front().Describe(), FirstErrors()));
  }

 private:
  std::string FirstErrors() const {
    constexpr size_t kMostLines = 10;
    const std::vector<std::string> lines = Split(ReadIfPresent(scratch_.path() / "log"), '\n');
    const auto first = std::ranges::find_if(lines, [](const std::string& line) {
      return line.find("error") != std::string::npos ||
             line.find("undefined reference") != std::string::npos;
    });
    std::string text;
    const size_t start = first == lines.end() ? 0 : first - lines.begin();
    for (size_t i = start; i < std::min(lines.size(), start + kMostLines); ++i) {
      text += lines[i] + '\n';
    }
    return std::string(Trim(text));
  }

  ScratchFolder scratch_;
  std::optional<ProcessTree> tree_;
};

void StartCompiling(const std::vector<std::string>& compiler, const CompileUnit& unit,
                    std::list<CompilerCall>& calls) {
  Command command{compiler};
  // Hidden, so that libtorch never calls this less optimised copy of one of its inline functions.
  AddWords(command.arguments, {"-std=c++20", "-DNDEBUG", "-w", "-pthread", "-fvisibility=hidden",
                               "-fvisibility-inlines-hidden", "-I", WorkerSources(), "-I",
                               WorkerSources() / "include"});
  AddWords(command.arguments, unit.flags);
  std::string source;
  for (const fs::path& file : unit.sources) {
    source += fmt::format("#include \"{}\"\n", file.lexically_relative(WorkerSources()).string());
  }
  calls.emplace_back(command, source);
}

void StartLinking(const std::vector<std::string>& compiler, const TorchFlags& torch,
                  std::list<CompilerCall>& calls) {
  Command command{compiler};
  for (const CompilerCall& call : calls) command.arguments.push_back(call.output());
  for (const fs::path& library : DecoderLibraries()) command.arguments.push_back(library);
  // An RPATH, unlike a RUNPATH, also serves the libraries that these need.
  AddWords(command.arguments, {"-pthread", "-Wl,--disable-new-dtags,-rpath,$ORIGIN"});
  AddWords(command.arguments, torch.link);
  calls.emplace_back(command, "");
}

size_t CompilersAtOnce() {
  constexpr double kBytesEach = 2.5e9;  // For a unit that includes libtorch.
  const Hardware hardware = DetectHardware();
  return std::clamp<int64_t>(static_cast<int64_t>(hardware.free_bytes / kBytesEach), 1,
                             hardware.cpus);
}

}  // namespace

fs::path WorkerSources() { return PrivateFolder() / "worker-sources"; }

std::vector<fs::path> FilesUnder(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder, absent)) {
    if (entry.is_regular_file()) files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

std::vector<fs::path> DecoderLibraries() { return FilesUnder(WorkerSources() / "decoders/lib"); }

void CompileWorker(const std::vector<std::string>& compiler, const TorchFlags& torch,
                   BuildObserver& observer, const std::function<void(const fs::path&)>& keep) {
  const std::vector<CompileUnit> units = CompileUnits(torch);
  const size_t at_once = CompilersAtOnce();
  const size_t steps = units.size() + 1;
  std::list<CompilerCall> calls;
  for (size_t done = 0; done < steps;) {
    if (Interrupted()) throw InterruptedError();
    if (calls.size() < units.size() && calls.size() - done < at_once) {
      StartCompiling(compiler, units[calls.size()], calls);
    } else if (done == units.size() && calls.size() == done) {
      StartLinking(compiler, torch, calls);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    done = std::ranges::count_if(calls, &CompilerCall::IsDone);
    observer.OnProgress(done, steps);
  }
  keep(calls.back().output());
}

}  // namespace autotune
