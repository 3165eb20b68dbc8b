#include "probes/system/first_use/worker_program.h"

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <thread>

#include "base/environment.h"
#include "base/input_error.h"
#include "base/read_file.h"
#include "base/scratch_folder.h"
#include "probes/system/first_use/compile_worker.h"
#include "probes/system/first_use/worker_cache.h"
#include "probes/system/installation.h"
#include "probes/system/installed_torch.h"
#include "probes/system/process/interrupt.h"

namespace autotune {
namespace {

namespace fs = std::filesystem;

constexpr const char* kNotBuiltYet = "the worker is not built yet; `autotune models` builds it";

// A checkout's ./autotune names its scripts/build here.
std::string CheckoutBuilder() { return Environment("AUTOTUNE_BUILDER"); }

// Nothing is returned if the worker has to come from the cache.
std::optional<Command> GivenWorker() {
  const std::string chosen = Environment("AUTOTUNE_WORKER");
  if (!chosen.empty()) return Command{{chosen}};
  const fs::path beside = OwnProgram().replace_filename("autotune-probe");
  std::error_code absent;
  if (!fs::exists(WorkerSources(), absent)) return Command{{beside}};
  if (!fs::exists(beside, absent)) return std::nullopt;
  const std::optional<EnvironmentChanges> environment = EnvironmentOfBundledWorker();
  if (!environment) return std::nullopt;
  return Command{{beside}, *environment};
}

// An installed autotune may inherit the variable, from a checkout's that runs it.
bool IsInCheckout() {
  std::error_code absent;
  return !CheckoutBuilder().empty() && !fs::exists(WorkerSources(), absent);
}

void BuildInCheckout(BuildObserver& observer) {
  const ScratchFolder scratch;
  const fs::path log = scratch.path() / "log";
  ProcessTree build({{{CheckoutBuilder(), "autotune-probe"}}}, log, scratch.path());
  size_t offset = 0;
  std::string unsaid;
  for (bool has_ended = false; !has_ended;) {
    if (Interrupted()) throw InterruptedError();
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    has_ended = !build.Exits().empty();
    unsaid += ReadTail(log, kMostFileBytes, offset);
    for (size_t end = unsaid.find('\n'); end != std::string::npos; end = unsaid.find('\n')) {
      observer.OnNote(unsaid.substr(0, end));
      unsaid.erase(0, end + 1);
    }
  }
  const Exit exit = build.Exits().front();
  if (!exit.clean()) throw InputError("the worker's build " + exit.Describe());
}

}  // namespace

Command WorkerProgram() {
  if (const std::optional<Command> given = GivenWorker()) {
    std::error_code absent;
    const bool is_unbuilt = IsInCheckout() && Environment("AUTOTUNE_WORKER").empty() &&
                            !fs::exists(given->arguments.front(), absent);
    if (is_unbuilt) throw InputError(kNotBuiltYet);
    return *given;
  }
  const fs::path cached = CachedWorker(UsersTorch());
  if (!LoadsHere(cached)) throw InputError(kNotBuiltYet);
  return {{cached}};
}

void BuildWorker(BuildObserver& observer) {
  if (!Environment("AUTOTUNE_WORKER").empty()) return;
  if (IsInCheckout()) {
    BuildInCheckout(observer);
  } else if (!GivenWorker()) {
    BuildCachedWorker(UsersTorch(), observer);
  }
}

}  // namespace autotune
