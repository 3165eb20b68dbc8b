#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/humanize.h"
#include "base/input_error.h"
#include "base/json.h"
#include "base/names.h"
#include "base/strings.h"
#include "base/write_file.h"
#include "probes/ranks/local/worker_info.h"
#include "probes/steps/worker_messages.h"
#include "probes/workloads/table/csv.h"
#include "search/domain/knobs.h"
#include "tuner/cli/options.h"
#include "tuner/cli/subcommands/outputs.h"
#include "tuner/cli/subcommands/subcommands.h"
#include "tuner/cli/subcommands/tune.h"
#include "tuner/formats/documents.h"
#include "tuner/job/job.h"
#include "tuner/reporting/terminal/terminal.h"

namespace autotune {
namespace {

namespace fs = std::filesystem;

// One call for each model. A size goes to those that have it. All are checked before any runs.
std::vector<Options> CallsFor(const Options& options, const std::vector<std::string>& names) {
  const std::vector<ModelInfo>& catalog = DescribeWorker().models;
  options.Refuse({"report", "trace"},
                 "it is for one model at a time; `autotune report` takes each tuned file");
  const fs::path folder = options.Text("output").value_or(".");
  std::vector<Options> calls;
  for (const std::string& name : names) {
    Options call = options;
    call.Replace("model", name);
    call.Replace("csv", std::nullopt);
    const auto model = std::ranges::find(catalog, CanonicalName(name), &ModelInfo::name);
    if (model != catalog.end()) {
      for (const auto& [size, usual] : {std::pair{"image_size", model->image_size},
                                        {"seq_len", model->seq_len},
                                        {"classes", model->classes},
                                        {"projection_layers", model->projection_layers}}) {
        if (usual == 0) call.Replace(size, std::nullopt);
      }
    }
    call.Replace("output", folder / TunedFileName(MakeJob(call)));
    if (std::ranges::any_of(
            calls, [&](auto& other) { return other.Text("output") == call.Text("output"); })) {
      throw InputError("--model lists " + name + " twice");
    }
    calls.push_back(call);
  }
  for (const char* size : {"image_size", "seq_len", "classes", "projection_layers"}) {
    if (std::ranges::none_of(calls, [&](const Options& call) { return call.Has(size); }))
      options.Refuse({size}, "none of these models has such a size");
  }
  if (options.Flag("dry_run")) return calls;
  std::error_code error;
  fs::create_directories(folder, error);
  if (error)
    throw InputError(fmt::format("with several models -o is a folder, and {} cannot be made: {}",
                                 folder.string(), error.message()));
  for (const Options& call : calls) RequireOutput(call.Text("output").value_or(""), call);
  return calls;
}

std::vector<std::vector<std::string>> SummaryRows(const Json& tunes) {
  std::vector<std::vector<std::string>> rows{{"model", "config", "confirmed", "samples_per_second",
                                              "speedup", "speedup_low", "speedup_high"}};
  for (const Json& tune : tunes) {
    std::vector<std::string>& row = rows.emplace_back(1, tune["workload"].value("model", ""));
    if (tune["best"].is_null()) {
      row.emplace_back("none ran or fits");
    } else {
      row.insert(row.end(), {ToString(ConfigFromJson(tune["best"]["config"])),
                             tune["confirmed"] ? "yes" : "no",
                             FormatNumber(tune["best"]["samples_per_second"])});
    }
    if (const Json& speedup = tune["speedup"]; speedup.contains("interval")) {
      for (const double ratio :
           {speedup["ratio"], speedup["interval"][0], speedup["interval"][1]}) {
        row.push_back(fmt::format("{:.2f}", ratio));
      }
    }
    row.resize(rows.front().size());
  }
  return rows;
}

std::string DescribeSummary(const Json& tunes) {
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

}  // namespace

int RunTune(const Options& options) {
  const std::vector<std::string> names = Split(options.Text("model").value_or(""), ',');
  if (names.size() == 1) return TuneOne(options, /*prints_json=*/true).exit_status;

  const std::vector<Options> calls = CallsFor(options, names);
  const auto csv = options.Flag("dry_run") ? std::nullopt : options.Text("csv");
  if (csv) RequireOutput(*csv, options);
  Json tunes = Json::array();
  int status = kExitDone;
  for (const Options& call : calls) {
    Print(stderr, fmt::format("\nmodel {} of {}, each with the whole budget\n", tunes.size() + 1,
                              calls.size()));
    const Tuned tuned = TuneOne(call, /*prints_json=*/false);
    tunes.push_back(tuned.document);
    status = std::max(status, tuned.exit_status);
    if (status == kExitInterrupted) break;
  }
  if (options.Flag("json")) {
    Print(stdout, Dump({{"format", kFormat}, {"tunes", tunes}}, 2) + '\n');
  } else if (!options.Flag("dry_run")) {
    Print(stdout, DescribeSummary(tunes));
  }
  if (csv) {
    std::string text;
    for (const auto& row : SummaryRows(tunes)) text += CsvLine(row);
    ReplaceFile(*csv, text);
  }
  return status;
}

}  // namespace autotune
