#include <algorithm>
#include <cstdint>
#include <ctime>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <fmt/chrono.h>
#include <fmt/format.h>

#include "base/humanize.h"
#include "base/input_error.h"
#include "base/json.h"
#include "base/names.h"
#include "base/shell_words.h"
#include "probes/ranks/local/worker_info.h"
#include "probes/steps/worker_messages.h"
#include "probes/system/hardware/hardware.h"
#include "probes/workloads/common/hardware_record.h"
#include "probes/workloads/common/workload_record.h"
#include "search/domain/knobs.h"
#include "search/domain/measurement.h"
#include "search/domain/objective.h"
#include "tuner/cli/options.h"
#include "tuner/cli/subcommands/subcommands.h"
#include "tuner/formats/store.h"
#include "tuner/formats/store_key.h"
#include "tuner/formats/store_line.h"
#include "tuner/formats/values.h"
#include "tuner/reporting/terminal/job_text.h"
#include "tuner/reporting/terminal/layout.h"
#include "tuner/reporting/terminal/print.h"

namespace autotune {
namespace {

constexpr const char* kCurrent = "current";
constexpr const char* kCurrentOnPart = "current, on part of it";

struct StoredResult {
  StoreKey key;
  std::string standing;
  size_t probes = 0;
  StoredTune tune;
  int64_t time = 0;

  bool is_current() const { return standing == kCurrent || standing == kCurrentOnPart; }
};

template <typename Visitor>
void Fields(Visitor& v, StoredResult& result) {
  v.Required("workload", result.key.workload);
  v.Required("hardware", result.key.hardware);
  v.Required("standing", result.standing);
  v.Required("probes", result.probes);
  v.Derived("current", result.is_current());
  Fields(v, result.tune);
  v.Required("time", result.time);
}

// Whether results under this key hold for this machine as it is now.
std::string Standing(const StoreKey& key, const StableHardware& here) {
  const StableHardware& then = key.hardware;
  const bool has_gpus = then.gpus.size() <= here.gpus.size() &&
                        std::equal(then.gpus.begin(), then.gpus.end(), here.gpus.begin());
  if (then.cluster) return "a cluster";
  if (then.cpu_model != here.cpu_model || then.cpus > here.cpus || !has_gpus)
    return "other hardware";

  // Which PyTorch the user's code uses, and what that code does, shows only when it runs.
  const bool has_users_code = !key.code.empty();
  Versions versions = then.versions;
  if (has_users_code) versions.torch = here.versions.torch;
  if (versions != here.versions) return "other versions";
  if (key.environment != EnvironmentFingerprint()) return "other environment";
  if (has_users_code || !key.files.empty()) return "files unchecked";
  // A tune on part of the machine says nothing of the best on all of it.
  return then.cpus < here.cpus || then.gpus.size() < here.gpus.size() ? kCurrentOnPart : kCurrent;
}

StableHardware ThisMachine() {
  HardwareRecord hardware = RecordOf(DetectHardware());
  try {
    hardware.versions.torch = DescribeWorker().torch;
  } catch (const InputError& error) {
    Warn({"no_worker", error.what()});
  }
  return StablePartOf(hardware);
}

// Adds the store's finished tunes, or else its fastest probe.
void AddResults(const Store& store, const StableHardware& here,
                std::vector<StoredResult>& results) {
  const std::vector<Measurement> probes = store.Recall({});
  const std::vector<StoreLine> tunes = store.FinishedTunes();
  const auto add = [&](const StoredTune& tune, int64_t time) {
    if (!store.key()) throw InputError("its first line, which says what was tuned, is damaged");
    results.push_back({*store.key(), Standing(*store.key(), here), probes.size(), tune, time});
  };
  for (const StoreLine& line : tunes) add(line.tune, line.time);
  if (const Measurement* fastest = Fastest(probes); tunes.empty() && fastest != nullptr)
    add({*fastest}, store.LastTime());
}

std::vector<StoredResult> ReadResults(const std::filesystem::path& folder) {
  const StableHardware here = ThisMachine();
  std::vector<StoredResult> results;
  for (const std::filesystem::path& path : StoreFiles(folder)) {
    try {
      AddResults(Store(path), here, results);
    } catch (const InputError& error) {
      Warn({"unreadable", fmt::format("{} is passed over: {}", path.string(), error.what())});
    }
  }
  return results;
}

std::string WorkloadLabel(const StoredResult& result) {
  WorkloadRecord workload = result.key.workload;
  if (!workload.command.arguments.empty()) return DescribeWorkload(workload);
  const std::string model = std::exchange(workload.model.model, "");
  if (!model.empty()) {
    workload.model.classes = 0;
    workload.model.optimizer.clear();
  }
  Json entries = ToJson(workload);
  if (result.tune.limits) entries.update(ToJson(*result.tune.limits));
  return model.empty() ? DescribeEntries(entries) : model + " (" + DescribeEntries(entries) + ")";
}

std::string HardwareLabel(const StableHardware& hardware) {
  if (hardware.gpus.empty()) return fmt::format("{} x {}", hardware.cpus, hardware.cpu_model);
  return fmt::format("{} x {}", hardware.gpus.size(), hardware.gpus.front().name);
}

std::vector<std::string> RowOf(const StoredResult& result) {
  return {WorkloadLabel(result),
          HardwareLabel(result.key.hardware),
          result.key.hardware.versions.torch,
          fmt::format("{:%F}", fmt::gmtime(std::time_t{result.time})),
          result.standing,
          result.tune.confirmed ? "yes" : "no",
          FormatNumber(result.tune.best.samples_per_second)};
}

}  // namespace

int RunResults(const Options& options) {
  const std::filesystem::path folder = StoreFolder(options.Text("store"));
  const std::optional<std::string> model = options.Text("model");
  std::vector<StoredResult> results = ReadResults(folder);
  const std::optional<int64_t> image_size = options.Count("image_size");
  const std::optional<int64_t> seq_len = options.Count("seq_len");
  std::erase_if(results, [&](const StoredResult& result) {
    const ModelSettings& settings = result.key.workload.model;
    return (model && settings.model != CanonicalName(*model)) ||
           (image_size && settings.image_size != image_size) ||
           (seq_len && settings.seq_len != seq_len);
  });
  std::ranges::stable_sort(results, std::greater(), [](const StoredResult& result) {
    return std::tuple(result.is_current(), result.standing == kCurrent, result.tune.confirmed,
                      result.time);
  });
  const StoredResult* best =
      model && !results.empty() && results.front().is_current() ? &results.front() : nullptr;

  if (options.Flag("json")) {
    Json document = {{"format", kFormat}, {"results", ToJson(results)}};
    if (model) document["best"] = best != nullptr ? ToJson(best->tune.best) : Json();
    Print(stdout, Dump(document, 2) + '\n');
  } else if (!results.empty()) {
    std::vector<std::vector<std::string>> rows{
        {"workload", "hardware", "PyTorch", "date", "standing", "confirmed", "samples/s"}};
    for (const StoredResult& result : results) rows.push_back(RowOf(result));
    Print(stdout, Columns(rows, 6));
    if (best != nullptr) {
      Print(stdout, fmt::format("\nBest for {} on this machine's {}{}:\n  {}\n",
                                WorkloadLabel(*best), HardwareLabel(best->key.hardware),
                                best->tune.confirmed ? "" : " (unconfirmed)",
                                ToString(best->tune.best.config)));
    }
  }
  if (model && best == nullptr) {
    Print(stderr,
          fmt::format("No result for {} holds for this machine as it is now. To get one: {}\n",
                      *model, ShellWords({"autotune", "--model", *model})));
    return kExitNothingRan;
  }
  if (results.empty()) Print(stderr, folder.string() + " holds no results yet.\n");
  return kExitDone;
}

}  // namespace autotune
