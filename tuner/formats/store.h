#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "probes/ranks/running_workload.h"
#include "search/domain/measurement.h"
#include "search/domain/trial.h"
#include "search/policy/recommendation.h"
#include "tuner/formats/store_key.h"
#include "tuner/formats/store_line.h"

namespace autotune {

// The one that the user gave, or else the usual one.
std::filesystem::path StoreFolder(const std::optional<std::string>& given);
// Makes the folder. Throws InputError if nothing can be stored there.
void RequireStore(const std::filesystem::path& folder);

// Those of a store's folder, by name. None if it is not there.
std::vector<std::filesystem::path> StoreFiles(const std::filesystem::path& folder);

// The probes of one workload on one hardware and set of versions: a file of JSON lines that is only
// ever appended to, so a kill can cost no more than the line being written.
class Store {
 public:
  // Throws InputError if the file cannot be written, or is of a newer format.
  Store(const std::filesystem::path& folder, const std::string& name, const StoreKey& key);

  // For reading only.
  explicit Store(const std::filesystem::path& file);

  // Each throws InputError if the line cannot be written.
  void Add(const Measurement& measurement, const Trial& trial, const ProbeLimits& limits);
  // Notes that the search of this description ran to its end, and why it stopped.
  void AddFinishedSearch(const std::string& search, Stopped stopped);
  void AddFinishedTune(const StoredTune& tune);
  // Earlier records stay in the file, but are no longer used.
  void StartAfresh();

  // The latest search probe of each config that would come out the same under these limits.
  std::vector<Measurement> Recall(const ProbeLimits& limits) const;
  // Why that search stopped. It gives nothing if it never ran to its end, or a probe failed.
  std::optional<Stopped> FinishedSearch(const std::string& search) const;
  // The line of the latest tune under each set of limits.
  std::vector<StoreLine> FinishedTunes() const;

  // It is absent only if the file is damaged.
  const std::optional<StoreKey>& key() const { return key_; }
  int64_t LastTime() const { return lines_.empty() ? 0 : lines_.back().time; }

 private:
  void Read();
  void Append(StoreLine line);

  std::filesystem::path path_;
  std::optional<StoreKey> key_;
  std::vector<StoreLine> lines_;
};

}  // namespace autotune
