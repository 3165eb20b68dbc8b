#include "tuner/cli/subcommands/outputs.h"

#include <fstream>
#include <map>
#include <string>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "base/input_error.h"
#include "base/paths.h"
#include "base/read_file.h"
#include "base/write_file.h"
#include "probes/workloads/table/table.h"
#include "tuner/formats/store.h"

namespace autotune {

void RequireOutput(const std::filesystem::path& path, FileKind kind, const Options& options) {
  RequireOutput(path, NameOf(kind), std::bind_front(IsOfKind, kind), options);
}

void RequireOutput(const std::filesystem::path& path, std::string_view kind,
                   const std::function<bool(const std::string&)>& is_of_kind,
                   const Options& options) {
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
  // A script may read a file that its command does not name, such as its config.yaml.
  if (std::error_code absent;
      !std::filesystem::is_regular_file(path, absent) || FileBytes(path) == 0)
    return;
  std::string start(1 << 16, '\0');
  std::ifstream file(path, std::ios::binary);
  start.resize(file.read(start.data(), std::ssize(start)).gcount());
  if (is_of_kind(start)) return;
  throw InputError(fmt::format(
      "{} exists and is not {}, so it is not replaced. Choose another name, or delete it",
      path.string(), kind));
}

OutputFiles ReadOutputFiles(const Options& options) {
  return {options.Text("output"), options.Text("csv"), options.Text("report"),
          options.Text("trace")};
}

void RequireOutputs(const OutputFiles& files, const Job& job, const Options& options) {
  std::map<std::filesystem::path, std::string> claimed;
  for (const auto& [flag, kind, path] : {std::tuple{"-o", FileKind::kTuned, files.tuned},
                                         {"--csv", FileKind::kTable, files.table},
                                         {"--report", FileKind::kReport, files.report},
                                         {"--trace", FileKind::kTrace, files.trace}}) {
    if (!path) continue;
    RequireOutput(*path, kind, options);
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
