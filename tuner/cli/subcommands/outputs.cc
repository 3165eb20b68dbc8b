#include "tuner/cli/subcommands/outputs.h"

#include <map>
#include <string>
#include <utility>

#include <fmt/format.h>

#include "base/input_error.h"
#include "base/paths.h"
#include "base/write_file.h"
#include "probes/workloads/table/table.h"
#include "tuner/formats/store.h"

namespace autotune {

void RequireOutput(const std::filesystem::path& path, const Options& options) {
  for (const char* input : {"job", "replay", "at", "file", "model_file"}) {
    std::error_code absent;
    if (std::filesystem::equivalent(path, options.Text(input).value_or(""), absent)) {
      throw InputError(
          fmt::format("writing {} would destroy the {} file", path.string(),
                      input == std::string("file") ? "tuned" : std::string("--") + input));
    }
  }
  for (const std::string& word : options.words) {
    if (std::error_code absent; std::filesystem::equivalent(path, PathIn(word), absent)) {
      throw InputError(
          fmt::format("writing {} would destroy a file that the command names", path.string()));
    }
  }
  RequireWritable(path);
}

OutputFiles ReadOutputFiles(const Options& options) {
  return {options.Text("output"), options.Text("csv"), options.Text("report"),
          options.Text("trace")};
}

void RequireOutputs(const OutputFiles& files, const Job& job, const Options& options) {
  std::map<std::filesystem::path, std::string> claimed;
  for (const auto& [flag, path] : {std::pair{"-o", files.tuned},
                                   {"--csv", files.table},
                                   {"--report", files.report},
                                   {"--trace", files.trace}}) {
    if (!path) continue;
    RequireOutput(*path, options);
    const auto [other, is_new] =
        claimed.emplace(std::filesystem::weakly_canonical(std::filesystem::absolute(*path)), flag);
    if (std::error_code absent; !is_new && !std::filesystem::is_other(*path, absent)) {
      throw InputError(
          fmt::format("{} and {} would both write {}", other->second, flag, path->string()));
    }
  }
  if (!job.traits().has_exact_figures && !job.options.is_dry_run)
    RequireStore(job.options.store_folder);
}

void WriteMeasurements(const OutputFiles& files, const std::vector<Measurement>& results,
                       const Trace& trace) {
  if (results.empty()) return;
  if (files.table) ReplaceFile(*files.table, FormatTable(results));
  if (files.trace) ReplaceFile(*files.trace, trace.Format());
}

}  // namespace autotune
