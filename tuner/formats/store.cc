#include "tuner/formats/store.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <ctime>
#include <fstream>
#include <utility>

#include <fmt/format.h>

#include <map>
#include <ranges>
#include "base/environment.h"
#include "base/fields.h"
#include "base/file_descriptor.h"
#include "base/fingerprint.h"
#include "base/input_error.h"
#include "base/json.h"
#include "base/write_file.h"
#include "search/domain/config.h"
#include "search/domain/knob_names.h"
#include "tuner/formats/values.h"

namespace autotune {
namespace {

namespace fs = std::filesystem;

// A line that was torn by a kill or damaged otherwise costs that line, and not the store.
template <typename T>
std::optional<T> ReadUnlessDamaged(const Json& json) {
  try {
    return ReadFields<T>(json);
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

// A failure that a limit caused says nothing about a wider limit.
bool StillHolds(const StoreLine& probe, const ProbeLimits& limits) {
  constexpr double kSlack = 1.05;  // What is free changes a little from minute to minute.
  const auto no_wider = [&](double then, std::optional<double> now) {
    return !now || *now <= kSlack * then;
  };
  switch (probe.result.status) {
    case Status::kOutOfMemory:
      return no_wider(probe.host_memory_limit, limits.host_memory_bytes) &&
             no_wider(probe.device_memory_limit, limits.device_memory_bytes);
    case Status::kTimeout:
      return no_wider(probe.probe_timeout, limits.probe_seconds) &&
             no_wider(probe.startup_timeout, limits.startup_seconds) && !probe.cut_short;
    case Status::kFailed:
      return false;  // Its cause may have passed.
    default:
      return true;
  }
}

}  // namespace

fs::path StoreFolder(const std::optional<std::string>& given) {
  if (given) return *given;
  const fs::path state = Environment("XDG_STATE_HOME");
  if (state.is_absolute()) return state / "autotune";
  const fs::path home = Environment("HOME");
  return home.empty() ? ".autotune" : home / ".local/state/autotune";
}

void RequireStore(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) {
    throw InputError(fmt::format("cannot make the store {}: {}; choose another with --store",
                                 folder.string(), error.message()));
  }
  RequireWritable(folder / "probes.jsonl");
}

std::vector<fs::path> StoreFiles(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, absent)) {
    if (entry.path().extension() == ".jsonl") files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

Store::Store(const fs::path& folder, const std::string& name, const StoreKey& key)
    : path_(folder / fmt::format("{}-{}.jsonl", name, Fingerprint(Dump(ToJson(key))))) {
  RequireStore(folder);
  RequireWritable(path_);
  Read();
  if (key_) return;
  key_ = key;
  Append({{StoreLine::kKey, kFormat}, key});
}

Store::Store(const fs::path& file) : path_(file) { Read(); }

void Store::Read() {
  std::ifstream file(path_);
  for (std::string text; std::getline(file, text);) {
    const Json json = ParseOrDiscard(text);
    if (ReadUnlessDamaged<StoreLineHead>(json).value_or(StoreLineHead()).format > kFormat) {
      throw InputError(fmt::format("{} was written by a newer autotune; upgrade, or use --store",
                                   path_.string()));
    }
    std::optional<StoreLine> line = ReadUnlessDamaged<StoreLine>(json);
    if (!line) continue;
    if (line->record == StoreLine::kKey) key_ = line->key;
    if (line->record == StoreLine::kFreshStart) lines_.clear();
    lines_.push_back(std::move(*line));
  }
}

void Store::Add(const Measurement& measurement, const Trial& trial, const ProbeLimits& limits) {
  StoreLine line{
      {trial.purpose == Purpose::kConfirm ? StoreLine::kConfirmation : StoreLine::kProbe}};
  line.result = measurement;
  line.host_memory_limit = limits.host_memory_bytes.value_or(0);
  line.device_memory_limit = limits.device_memory_bytes.value_or(0);
  line.probe_timeout = limits.probe_seconds;
  line.startup_timeout = limits.startup_seconds;
  line.cut_short = measurement.wall_seconds >= trial.seconds_allowed;
  Append(line);
}

void Store::AddFinishedSearch(const std::string& search, Stopped stopped) {
  StoreLine line{{StoreLine::kFinishedSearch}};
  line.search = Fingerprint(search);
  line.stopped = stopped;
  Append(line);
}

void Store::AddFinishedTune(const StoredTune& tune) {
  StoreLine line{{StoreLine::kFinishedTune}};
  line.tune = tune;
  Append(line);
}

void Store::StartAfresh() {
  lines_.clear();
  Append({{StoreLine::kFreshStart}});
}

std::vector<Measurement> Store::Recall(const ProbeLimits& limits) const {
  std::vector<Measurement> recalled;
  for (const StoreLine& line : lines_) {
    // A network is shared, and nothing in the key tells how fast it is today.
    if (line.record == StoreLine::kFinishedTune) {
      std::erase_if(recalled,
                    [](const Measurement& old) { return Count(old.config, knob::kNodes) > 1; });
    }
    if (line.record != StoreLine::kProbe) continue;
    std::erase_if(recalled,
                  [&](const Measurement& old) { return old.config == line.result.config; });
    if (StillHolds(line, limits)) recalled.push_back(line.result);
  }
  return recalled;
}

std::optional<Stopped> Store::FinishedSearch(const std::string& search) const {
  const auto line = std::ranges::find(lines_, Fingerprint(search), &StoreLine::search);
  // A probe that failed is tried again, so its search is not over.
  std::map<Config, Status> latest;
  for (const StoreLine& probe : lines_) {
    if (probe.record == StoreLine::kProbe) latest[probe.result.config] = probe.result.status;
  }
  const bool has_failure = std::ranges::count(latest | std::views::values, Status::kFailed) > 0;
  return line != lines_.end() && !has_failure ? std::optional(line->stopped) : std::nullopt;
}

std::vector<StoreLine> Store::FinishedTunes() const {
  std::vector<StoreLine> tunes;
  for (const StoreLine& line : lines_) {
    if (line.record != StoreLine::kFinishedTune) continue;
    std::erase_if(tunes, [&](const StoreLine& old) { return old.tune.limits == line.tune.limits; });
    tunes.push_back(line);
  }
  return tunes;
}

void Store::Append(StoreLine line) {
  line.time = std::time(nullptr);
  std::string text = Dump(ToJson(line)) + '\n';
  const FileDescriptor file(open(path_.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  if (file) {
    flock(file.get(), LOCK_EX);  // O_APPEND alone is not atomic on NFS.
    char last = '\n';
    if (pread(file.get(), &last, 1, lseek(file.get(), 0, SEEK_END) - 1) == 1 && last != '\n') {
      text.insert(0, "\n");
    }
  }
  if (!file || !WriteAll(file.get(), text) || fdatasync(file.get()) != 0) {
    throw InputError(fmt::format("cannot write {}: {}", path_.string(), std::strerror(errno)));
  }
  lines_.push_back(std::move(line));
}

}  // namespace autotune
