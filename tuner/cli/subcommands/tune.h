#pragma once

#include <filesystem>

#include "base/json.h"
#include "tuner/cli/options.h"
#include "tuner/job/job.h"

namespace autotune {

struct Tuned {
  Json document;
  int exit_status = 0;
};

// The name that a job's tuned file has unless -o gives one.
std::filesystem::path TunedFileName(const Job& job);

// Tunes one workload, and writes its files. With --json the document is left for the caller to
// print, unless `prints_json`. Throws InputError.
Tuned TuneOne(const Options& options, bool prints_json);

}  // namespace autotune
