#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "probes/ranks/running_workload.h"
#include "search/domain/measurement.h"
#include "search/domain/trial.h"
#include "tuner/cli/options.h"
#include "tuner/job/job.h"
#include "tuner/reporting/trace.h"

namespace autotune {

// Throws InputError if `path` cannot be written, or is one of the call's input files.
void RequireOutput(const std::filesystem::path& path, const Options& options);

// The files that a call writes beside its result.
class Outputs {
 public:
  // Throws InputError if one of them, `tuned` or the store cannot be written, or two are the same.
  Outputs(const Job& job, const Options& options,
          const std::optional<std::filesystem::path>& tuned);

  // The job's probe under these options, with its steps going to the trace.
  std::optional<Measurement> Run(const MakeProbe& make_probe, Supervision supervision,
                                 const Trial& trial);

  // The table and the trace. Throws InputError.
  void Write(const std::vector<Measurement>& results) const;

 private:
  const Options& options_;
  Trace trace_;

 public:
  std::unique_ptr<RunningWorkload> running;  // The workload that served the last trial.
  const MakeProbe* started_by = nullptr;
};

}  // namespace autotune
