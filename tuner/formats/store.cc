#include "tuner/formats/store.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <ctime>
#include <fstream>
#include <utility>

#include "base/environment.h"
#include "base/file_descriptor.h"
#include "base/fingerprint.h"
#include "base/write_file.h"
#include "tuner/formats/documents.h"

namespace autotune {
namespace {

namespace fs = std::filesystem;

// A failure that a limit caused says nothing about a wider limit.
bool StillHolds(const Measurement& measurement, const Json& record, const ProbeLimits& limits) {
  constexpr double kSlack = 1.05;  // What is free changes a little from minute to minute.
  const auto no_wider = [&](const char* key, std::optional<double> now) {
    return !now || *now <= kSlack * record.value(key, 0.0);
  };
  switch (measurement.status) {
    case Status::kOutOfMemory:
      return no_wider("host_memory_limit", limits.host_memory_bytes) &&
             no_wider("device_memory_limit", limits.device_memory_bytes);
    case Status::kTimeout:
      return no_wider("probe_timeout", limits.probe_seconds) &&
             no_wider("startup_timeout", limits.startup_seconds) &&
             !record.value("cut_short", false);
    case Status::kFailed:
      return Count(measurement.config, knob::kNodes) ==
             1;  // Else the fault may have been a host's.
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

Store::Store(const fs::path& folder, const std::string& name, const Json& key)
    : path_(folder / fmt::format("{}-{}.jsonl", name, Fingerprint(Dump(key)))) {
  RequireStore(folder);
  RequireWritable(path_);
  Read();
  if (key_.is_null()) Append({{"record", "key"}, {"format", kFormat}, {"key", key}});
}

Store::Store(const fs::path& file) : path_(file) { Read(); }

void Store::Read() {
  std::ifstream file(path_);
  for (std::string line; std::getline(file, line);) {
    const Json record = Json::parse(line, nullptr, false);
    if (!record.is_object() || !record.contains("record")) continue;  // Torn by a kill.
    if (record.contains("format") && record["format"] > kFormat) {
      throw InputError(fmt::format("{} was written by a newer autotune; upgrade, or use --store",
                                   path_.string()));
    }
    if (record["record"] == "key") key_ = record.value("key", Json());
    if (record["record"] == "fresh") records_.clear();
    records_.push_back(record);
  }
}

void Store::Add(const Measurement& measurement, const Trial& trial, const ProbeLimits& limits) {
  Json record = {{"record", trial.purpose == Purpose::kConfirm ? "confirmation" : "probe"},
                 {"result", ToJson(measurement)}};
  if (measurement.status == Status::kOutOfMemory) {
    record["host_memory_limit"] = Number(limits.host_memory_bytes.value_or(0));
    record["device_memory_limit"] = Number(limits.device_memory_bytes.value_or(0));
  }
  if (measurement.status == Status::kTimeout) {
    record["probe_timeout"] = Number(limits.probe_seconds);
    record["startup_timeout"] = Number(limits.startup_seconds);
    record["cut_short"] = measurement.wall_seconds >= trial.seconds_allowed;
  }
  Append(record);
}

void Store::AddFinishedSearch(const std::string& search, const std::string& stopped) {
  Append({{"record", "search"}, {"search", Fingerprint(search)}, {"stopped", stopped}});
}

void Store::AddVerdict(Json verdict) {
  verdict["record"] = "verdict";
  Append(std::move(verdict));
}

std::vector<Json> Store::Verdicts() const {
  std::vector<Json> verdicts;
  for (const Json& record : records_) {
    if (record["record"] != "verdict") continue;
    std::erase_if(verdicts, [&](const Json& old) {
      return old.value("limits", Json()) == record.value("limits", Json());
    });
    verdicts.push_back(record);
  }
  return verdicts;
}

void Store::StartAfresh() {
  records_.clear();
  Append({{"record", "fresh"}});
}

std::vector<Measurement> Store::Recall(const ProbeLimits& limits) const {
  std::vector<Measurement> recalled;
  for (const Json& record : records_) {
    // A network is shared, and nothing in the key tells how fast it is today.
    if (record["record"] == "verdict") {
      std::erase_if(recalled,
                    [](const Measurement& old) { return Count(old.config, knob::kNodes) > 1; });
    }
    if (record["record"] != "probe") continue;
    try {
      const Measurement measurement = MeasurementFromJson(record.at("result"));
      std::erase_if(recalled, [&](const auto& old) { return old.config == measurement.config; });
      if (StillHolds(measurement, record, limits)) recalled.push_back(measurement);
    } catch (const std::exception&) {
      continue;  // A damaged record costs one probe, not the store.
    }
  }
  return recalled;
}

std::string Store::FinishedSearch(const std::string& search) const {
  for (const Json& record : records_) {
    if (record["record"] == "search" && record.value("search", Json()) == Fingerprint(search)) {
      return record.value("stopped", "");
    }
  }
  return "";
}

void Store::Append(Json record) {
  record["time"] = std::time(nullptr);
  std::string line = Dump(record) + '\n';
  const FileDescriptor file(open(path_.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  if (file) {
    flock(file.get(), LOCK_EX);  // O_APPEND alone is not atomic on NFS.
    char last = '\n';
    if (pread(file.get(), &last, 1, lseek(file.get(), 0, SEEK_END) - 1) == 1 && last != '\n') {
      line.insert(0, "\n");
    }
  }
  if (!file || !WriteAll(file.get(), line) || fdatasync(file.get()) != 0) {
    throw InputError(fmt::format("cannot write {}: {}", path_.string(), std::strerror(errno)));
  }
  records_.push_back(std::move(record));
}

}  // namespace autotune
