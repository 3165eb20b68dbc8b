#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "base/stopwatch.h"
#include "probes/ranks/running_workload.h"
#include "search/domain/finding.h"
#include "search/domain/measurement.h"
#include "search/domain/trial.h"
#include "tuner/cli/options.h"
#include "tuner/cli/subcommands/outputs.h"
#include "tuner/findings/findings.h"
#include "tuner/formats/store.h"
#include "tuner/job/job.h"
#include "tuner/reporting/terminal/progress.h"

// What tune and measure share.
namespace autotune {

// Runs trials, shows each, and stores it as soon as it ends.
class TrialRunner {
 public:
  // Throws InputError if the store cannot be written.
  TrialRunner(const Job& job, Outputs& outputs, const Stopwatch& clock,
              std::optional<double> budget_seconds, size_t probes);

  // Nothing if the user interrupted it.
  std::optional<Measurement> Run(const Trial& trial);

  // Times the job's companions, and what its scaling tables lack as long as there is time.
  void Complete(Evidence& evidence, double seconds_left);

  // Shows and stores a result that was got otherwise.
  void Note(const Trial& trial, const Measurement& result);

  // Null in a replay, and after a write has failed.
  Store* store() { return store_ ? &*store_ : nullptr; }

  // Changes the store. If that fails it warns and goes on without one: the results still get out.
  void Keep(const std::function<void(Store&)>& change);

 private:
  std::optional<Measurement> RunAside(const MakeProbe& make_probe, const Trial& trial,
                                      const std::string& what);

  const Job& job_;
  Outputs& outputs_;
  std::optional<Store> store_;
  Progress progress_;
  Supervision supervision_;
};

// On stderr, before anything runs: the warnings, the hardware and the workload.
void Announce(const Job& job);

// format, workload and hardware.
Json StartDocument(const Job& job);
Json ToJson(const std::vector<Finding>& findings);
// The companions' results and the scaling tables.
void AddComparisons(const Evidence& evidence, Json& document);

// Prints what a call would do, with `plan` as further keys. Returns the document.
Json ShowPlan(const Job& job, const Options& options, const Json& plan, bool prints_json = true);

}  // namespace autotune
