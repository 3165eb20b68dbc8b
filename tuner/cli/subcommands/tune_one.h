#pragma once

#include <filesystem>
#include <optional>

#include "base/json.h"
#include "probes/workloads/job.h"
#include "probes/workloads/job_options.h"
#include "tuner/cli/options.h"
#include "tuner/cli/subcommands/outputs.h"
#include "tuner/formats/tune_record.h"

namespace autotune {

// One workload to tune, and where its result goes.
struct TuneCall {
  JobOptions job;
  OutputFiles files;               // Without a tuned file's path, that is TunedFileName.
  bool is_one_of_several = false;  // Then the caller prints the JSON.
};

struct TuneOutcome {
  Json document;
  int exit_status = 0;
  std::optional<TuneRecord> record;  // A dry run has none.
};

std::filesystem::path TunedFileName(const Job& job);

// Tunes the workload, writes its files and prints its result. Throws InputError.
TuneOutcome TuneOne(const TuneCall& call, const Options& options);

}  // namespace autotune
