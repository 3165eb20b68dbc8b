#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "probes/ranks/running_workload.h"
#include "search/domain/measurement.h"
#include "search/domain/trial.h"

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
  Store(const std::filesystem::path& folder, const std::string& name, const Json& key);

  // For reading only.
  explicit Store(const std::filesystem::path& file);

  // Each throws InputError if the line cannot be written.
  void Add(const Measurement& measurement, const Trial& trial, const ProbeLimits& limits);
  // Notes that the search of this description ran to its end, and why it stopped.
  void AddFinishedSearch(const std::string& search, const std::string& stopped);
  // What a tune recommended: `best`, `confirmed`, `speedup`, and the batch `limits` it ran under.
  void AddVerdict(Json verdict);
  // Earlier records stay in the file, but are no longer used.
  void StartAfresh();

  // The latest search probe of each config that would come out the same under these limits.
  std::vector<Measurement> Recall(const ProbeLimits& limits) const;
  // Why that search stopped; "" if it never ran to its end.
  std::string FinishedSearch(const std::string& search) const;

  // The latest under each set of limits.
  std::vector<Json> Verdicts() const;
  const Json& key() const { return key_; }
  Json LastTime() const {
    return records_.empty() ? Json(0) : records_.back().value("time", Json(0));
  }

 private:
  void Read();
  void Append(Json record);

  std::filesystem::path path_;
  Json key_;
  std::vector<Json> records_;
};

}  // namespace autotune
