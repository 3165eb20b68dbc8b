#include "tuner/cli/subcommands/outputs.h"

#include <fmt/format.h>

#include <map>
#include <string>

#include "base/paths.h"
#include "base/write_file.h"
#include "probes/workloads/table/table.h"
#include "search/domain/knobs.h"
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

Outputs::Outputs(const Job& job, const Options& options,
                 const std::optional<std::filesystem::path>& tuned)
    : options_(options) {
  std::map<std::filesystem::path, std::string> claimed;
  const auto claim = [&](const std::filesystem::path& path, const std::string& flag) {
    RequireOutput(path, options);
    const auto [other, is_new] =
        claimed.emplace(std::filesystem::weakly_canonical(std::filesystem::absolute(path)), flag);
    if (std::error_code absent; !is_new && !std::filesystem::is_other(path, absent)) {
      throw InputError(
          fmt::format("{} and {} would both write {}", other->second, flag, path.string()));
    }
  };
  if (tuned) claim(*tuned, "-o");
  for (const std::string name : {"csv", "report", "trace"}) {
    if (const auto path = options.Text(name)) claim(*path, "--" + name);
  }
  if (!job.is_replay() && !options.Flag("dry_run")) RequireStore(job.store_folder);
}

std::optional<Measurement> Outputs::Run(const MakeProbe& make_probe, Supervision supervision,
                                        const Trial& trial) {
  if (options_.Has("trace")) {
    trace_.BeginProbe(ToString(trial.config) +
                      (trial.purpose == Purpose::kConfirm ? " (again)" : ""));
    supervision.on_report = [this](const protocol::Step& step) { trace_.Add(step); };
  }
  if (started_by != &make_probe || !running) running = make_probe(supervision);
  started_by = &make_probe;
  return running->Run(trial);
}

void Outputs::Write(const std::vector<Measurement>& results) const {
  if (results.empty()) return;
  if (const auto path = options_.Text("csv")) ReplaceFile(*path, FormatTable(results));
  if (const auto path = options_.Text("trace")) ReplaceFile(*path, trace_.Format());
}

}  // namespace autotune
