#include <algorithm>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "base/given.h"
#include "base/humanize.h"
#include "base/input_error.h"
#include "base/json.h"
#include "base/names.h"
#include "base/strings.h"
#include "base/write_file.h"
#include "probes/ranks/local/worker_info.h"
#include "probes/steps/worker_messages.h"
#include "probes/workloads/find_cluster.h"
#include "probes/workloads/job.h"
#include "probes/workloads/job_options.h"
#include "probes/workloads/model/model_options.h"
#include "probes/workloads/table/csv.h"
#include "search/domain/knobs.h"
#include "search/policy/confirmation.h"
#include "tuner/cli/job_options.h"
#include "tuner/cli/options.h"
#include "tuner/cli/subcommands/outputs.h"
#include "tuner/cli/subcommands/provide_worker.h"
#include "tuner/cli/subcommands/subcommands.h"
#include "tuner/cli/subcommands/tune_one.h"
#include "tuner/cli/workload_options.h"
#include "tuner/formats/tune_record.h"
#include "tuner/formats/values.h"
#include "tuner/reporting/terminal/layout.h"
#include "tuner/reporting/terminal/print.h"

namespace autotune {
namespace {

namespace fs = std::filesystem;

// One call for each model. A size goes to the models that have it.
std::vector<TuneCall> CallsFor(const Options& options, const std::vector<std::string>& names) {
  ProvideWorker();
  const std::vector<ModelInfo>& catalog = DescribeWorker().models;
  const std::string origin = options.Typed("model")->origin;
  std::vector<TuneCall> calls;
  std::vector<ModelOptions> models;
  for (const std::string& name : names) {
    JobOptions job = ReadJobOptions(options, Setting{name, origin});
    auto& model = std::get<ModelOptions>(job.workload);
    const auto info =
        std::ranges::find(catalog, CanonicalName(model.name->value), &ModelInfo::name);
    for (const ModelSize& size : kModelSizes) {
      if (info != catalog.end() && (*info).*size.usual == 0) (model.*size.option).reset();
    }
    models.push_back(model);
    calls.push_back({.job = job, .is_one_of_several = true});
  }
  const ModelOptions typed = ReadModelOptions(options, std::nullopt);
  for (const ModelSize& size : kModelSizes) {
    if (std::ranges::none_of(
            models, [&](const ModelOptions& model) { return (model.*size.option).has_value(); })) {
      Refuse(typed.*size.option, "none of these models has such a size");
    }
  }
  return calls;
}

// Gives each call its tuned file. Every job and every file is checked before any model runs.
void PlaceTunedFiles(const Options& options, const std::vector<std::string>& names,
                     std::vector<TuneCall>& calls) {
  const fs::path folder = options.Text("output").value_or(".");
  std::set<fs::path> paths;
  for (size_t i = 0; i < calls.size(); ++i) {
    const fs::path path = folder / TunedFileName(MakeJob(calls[i].job, FindCluster(calls[i].job)));
    if (!paths.insert(path).second) throw InputError("--model lists " + names[i] + " twice");
    calls[i].files.tuned = path;
  }
  if (options.Flag("dry_run")) return;
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) {
    throw InputError(fmt::format("with several models -o is a folder, and {} cannot be made: {}",
                                 folder.string(), error.message()));
  }
  for (const fs::path& path : paths) RequireOutput(path, FileKind::kTuned, options);
}

std::vector<std::vector<std::string>> SummaryRows(const std::vector<TuneRecord>& tunes) {
  std::vector<std::vector<std::string>> rows{{"model", "config", "confirmed", "samples_per_second",
                                              "speedup", "speedup_low", "speedup_high"}};
  for (const TuneRecord& tune : tunes) {
    std::vector<std::string>& row = rows.emplace_back(1, tune.workload.model.model);
    if (tune.best) {
      row.insert(row.end(), {ToString(tune.best->config), tune.confirmed ? "yes" : "no",
                             FormatNumber(tune.best->samples_per_second)});
    } else {
      row.emplace_back("none ran or fits");
    }
    if (const std::optional<Speedup>& speedup = tune.speedup; speedup && speedup->interval) {
      for (const double ratio : {speedup->ratio, speedup->interval->low, speedup->interval->high}) {
        row.push_back(fmt::format("{:.2f}", ratio));
      }
    }
    row.resize(rows.front().size());
  }
  return rows;
}

std::string DescribeSummary(const std::vector<TuneRecord>& tunes) {
  std::vector<std::vector<std::string>> rows{{"model", "samples/s", "gain (95%)", "config"}};
  for (const auto& row : SummaryRows(tunes)) {
    if (row[0] == "model") continue;
    const std::string gain = !row[4].empty() ? fmt::format("{}x ({} to {})", row[4], row[5], row[6])
                             : row[2] == "no" ? "unconfirmed"
                                              : "none";
    rows.push_back({row[0], row[3], gain, row[1]});
  }
  return "\nSummary\n" + Columns(rows, 4);
}

int TuneSeveral(const Options& options, const std::vector<std::string>& names) {
  options.Refuse({"report", "trace"},
                 "it is for one model at a time; `autotune report` takes each tuned file");
  std::vector<TuneCall> calls = CallsFor(options, names);
  PlaceTunedFiles(options, names, calls);
  const auto csv = options.Flag("dry_run") ? std::nullopt : options.Text("csv");
  if (csv) RequireOutput(*csv, FileKind::kTable, options);

  Json documents = Json::array();
  std::vector<TuneRecord> tunes;
  int status = kExitDone;
  for (const TuneCall& call : calls) {
    Print(stderr, fmt::format("\nmodel {} of {}, each with the whole budget\n",
                              documents.size() + 1, calls.size()));
    const TuneOutcome outcome = TuneOne(call, options);
    documents.push_back(outcome.document);
    if (outcome.record) tunes.push_back(*outcome.record);
    status = std::max(status, outcome.exit_status);
    if (status == kExitInterrupted) break;
  }

  if (options.Flag("json")) {
    Print(stdout, Dump({{"format", kFormat}, {"tunes", documents}}, 2) + '\n');
  } else if (!tunes.empty()) {
    Print(stdout, DescribeSummary(tunes));
  }
  if (csv) {
    std::string text;
    for (const auto& row : SummaryRows(tunes)) text += CsvLine(row);
    ReplaceFile(*csv, text);
  }
  return status;
}

}  // namespace

int RunTune(const Options& options) {
  const std::vector<std::string> names = Split(options.Text("model").value_or(""), ',');
  if (names.size() > 1) return TuneSeveral(options, names);
  return TuneOne({ReadJobOptions(options), ReadOutputFiles(options)}, options).exit_status;
}

}  // namespace autotune
