#include "probes/system/first_use/worker_cache.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstring>
#include <random>
#include <thread>
#include <utility>

#include "base/environment.h"
#include "base/file_descriptor.h"
#include "base/fingerprint.h"
#include "base/input_error.h"
#include "base/names.h"
#include "base/read_file.h"
#include "base/strings.h"
#include "probes/system/first_use/compile_worker.h"
#include "probes/system/first_use/compiler.h"
#include "probes/system/first_use/torch_flags.h"
#include "probes/system/process/interrupt.h"
#include "probes/system/process/process_tree.h"

namespace autotune {
namespace {

namespace fs = std::filesystem;

fs::path WorkersFolder() {
  const fs::path cache = Environment("XDG_CACHE_HOME");
  if (cache.is_absolute()) return cache / "autotune/workers";
  const fs::path home = Environment("HOME");
  if (home.is_absolute()) return home / ".cache/autotune/workers";
  throw InputError("the worker is kept in the user's cache; set HOME or XDG_CACHE_HOME");
}

// The compiler is not part of it, so that a host with none finds what another host has built.
std::string WorkerKey(const Torch& torch) {
  utsname system{};
  uname(&system);
  std::string text = fmt::format("{} {} {} {} {}", AUTOTUNE_VERSION, system.machine,
                                 torch.Root().string(), ReadIfPresent(torch.folder / "version.py"),
                                 FileBytes(torch.Root() / "lib/libtorch_cpu.so"));
  for (const fs::path& file : FilesUnder(WorkerSources())) {
    text += file.lexically_relative(WorkerSources()).string() + ReadIfPresent(file);
  }
  return Fingerprint(text);
}

// The loader's first complaint; "" if it has none. This is what ldd does, and runs nothing.
std::string WhyNotLoadable(const fs::path& program) {
  constexpr double kAnswerSeconds = 600;  // The libraries may be on a slow network.
  const Captured trace = Capture({{program}, {{"LD_TRACE_LOADED_OBJECTS", "1"}}}, kAnswerSeconds);
  for (const std::string& line : Split(trace.output, '\n')) {
    if (!trace.succeeded || line.find("not found") != std::string::npos) return line;
  }
  return "";
}

// The lock only saves work. Where the file system has no locks, each caller builds for itself.
FileDescriptor LockFolder(const fs::path& folder, BuildObserver& observer) {
  std::error_code error;
  fs::create_directories(folder, error);
  FileDescriptor lock(open((folder / "lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (!lock) {
    throw InputError(
        fmt::format("cannot keep the worker in {}: {}. Set XDG_CACHE_HOME to another folder",
                    folder.string(), error ? error.message() : std::strerror(errno)));
  }
  bool has_said = false;
  while (flock(lock.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    if (!std::exchange(has_said, true)) {
      observer.OnNote("Waiting for another autotune, which is building the worker.");
    }
    if (Interrupted()) throw InterruptedError();
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
  return lock;
}

// Nobody sees half a file, and a worker that is running keeps the one that it started from.
void Publish(const fs::path& from, const fs::path& to) {
  const fs::path partial = fmt::format("{}.{:x}", to.string(), std::random_device()());
  std::error_code error;
  fs::copy_file(from, partial, error);
  if (!error) fs::rename(partial, to, error);
  if (!error) return;
  std::error_code ignored;
  fs::remove(partial, ignored);
  throw InputError(fmt::format("cannot write {}: {}. Set XDG_CACHE_HOME to another folder",
                               to.string(), error.message()));
}

}  // namespace

fs::path CachedWorker(const Torch& torch) {
  const std::string name = Slug("torch " + torch.version) + '-' + WorkerKey(torch);
  return WorkersFolder() / name / "autotune-probe";
}

bool LoadsHere(const fs::path& program) { return WhyNotLoadable(program).empty(); }

void BuildCachedWorker(const Torch& torch, BuildObserver& observer) {
  const fs::path worker = CachedWorker(torch);
  if (LoadsHere(worker)) return;
  const TorchFlags flags = FlagsFor(torch);
  const std::vector<std::string> compiler = FindCompiler();
  const fs::path folder = worker.parent_path();
  const FileDescriptor lock = LockFolder(folder, observer);
  if (LoadsHere(worker)) return;

  observer.OnNote(fmt::format("Building the worker for PyTorch {}, once. It is kept in {}",
                              torch.version, folder.string()));
  CompileWorker(compiler, flags, observer, [&](const fs::path& program) {
    for (const fs::path& library : DecoderLibraries()) {
      Publish(library, folder / library.filename());
    }
    Publish(program, worker);
  });
  if (const std::string problem = WhyNotLoadable(worker); !problem.empty()) {
    throw InputError("the worker was built, but does not load: " + problem);
  }
}

}  // namespace autotune
