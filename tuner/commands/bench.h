#pragma once

#include <memory>
#include <optional>

#include "probes/stopwatch.h"
#include "tuner/findings/findings.h"
#include "tuner/job/job.h"
#include "tuner/output/progress.h"
#include "tuner/store/store.h"

// What tune and measure share.
namespace autotune {

// Runs trials, shows each, and stores it as soon as it ends.
class Bench {
 public:
  // Throws InputError if the store or the --csv file cannot be written.
  Bench(const Job& job, const Options& options, const Stopwatch& clock,
        std::optional<double> budget_seconds, size_t probes);

  // Nothing if the user interrupted it.
  std::optional<Measurement> Run(const Trial& trial);

  // The same with a line of its own, before there is a space to make a table of.
  std::optional<Measurement> RunFirst(const Trial& trial);

  // Times the job's companions, and what its scaling tables lack as long as there is time.
  void Complete(Evidence& evidence, double seconds_left);

  // Shows and stores a result that was got otherwise.
  void Note(const Trial& trial, const Measurement& result);

  // Null in a replay, and after a write has failed.
  Store* store() { return store_ ? &*store_ : nullptr; }

  // Changes the store. If that fails it warns and goes on without one: the results still get out.
  void Keep(const std::function<void(Store&)>& change);

 private:
  std::optional<Measurement> RunAside(Probe& probe, const Trial& trial, const std::string& what);

  const Job& job_;
  std::optional<Store> store_;
  Progress progress_;
  SupervisorOptions supervision_;
  std::unique_ptr<Probe> probe_;
};

// On stderr, before anything runs: the warnings, the hardware and the workload.
void Announce(const Job& job);

// format, workload and hardware.
Json StartDocument(const Job& job);
Json ToJson(const std::vector<Finding>& findings);
// The companions' results and the scaling tables.
void AddComparisons(const Evidence& evidence, Json& document);

// Throws InputError if `path` cannot be written, or is one of the call's input files.
void RequireOutput(const std::filesystem::path& path, const Options& options);

// Writes --csv, if it was given.
void WriteCsv(const Options& options, const std::vector<Measurement>& results);

// Prints what a call would do, with `plan` as further keys. Returns the document.
Json ShowPlan(const Job& job, const Options& options, const Json& plan, bool prints_json = true);

}  // namespace autotune
