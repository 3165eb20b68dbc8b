#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <vector>

#include "probes/workloads/job.h"
#include "search/domain/measurement.h"
#include "tuner/cli/options.h"
#include "tuner/formats/own_files.h"
#include "tuner/reporting/trace.h"

namespace autotune {

// Throws InputError if `path` cannot be written, is one of the call's input files, or holds another
// kind of file. `kind` is its name, as in "a tuned file", and `is_of_kind` is given a file's text.
void RequireOutput(const std::filesystem::path& path, std::string_view kind,
                   const std::function<bool(const std::string&)>& is_of_kind,
                   const Options& options);
void RequireOutput(const std::filesystem::path& path, FileKind kind, const Options& options);

// The files that a tune or a measurement is to write.
struct OutputFiles {
  std::optional<std::filesystem::path> tuned;
  std::optional<std::filesystem::path> table;
  std::optional<std::filesystem::path> report;
  std::optional<std::filesystem::path> trace;
};

OutputFiles ReadOutputFiles(const Options& options);

// Throws InputError if one of the files or the job's store cannot be written, or two files are the
// same.
void RequireOutputs(const OutputFiles& files, const Job& job, const Options& options);

// Writes the table and the trace, unless there are no results. Throws InputError.
void WriteMeasurements(const OutputFiles& files, const std::vector<Measurement>& results,
                       const Trace& trace);

}  // namespace autotune
