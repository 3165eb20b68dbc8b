#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <ctime>
#include <filesystem>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "base/fingerprint.h"
#include "base/humanize.h"
#include "base/input_error.h"
#include "base/json.h"
#include "base/names.h"
#include "base/shell_words.h"
#include "probes/ranks/local/worker_info.h"
#include "probes/system/hardware/hardware.h"
#include "probes/system/knob_environment.h"
#include "search/domain/knobs.h"
#include "search/domain/measurement.h"
#include "tuner/cli/options.h"
#include "tuner/cli/subcommands/subcommands.h"
#include "tuner/formats/documents.h"
#include "tuner/formats/store.h"
#include "tuner/job/machine.h"
#include "tuner/reporting/terminal/terminal.h"

namespace autotune {
namespace {

constexpr const char* kCurrent = "current";
constexpr const char* kCurrentOnPart = "current, on part of it";

// Whether results under this key hold for this machine as it is now.
std::string Standing(const Json& key, const Json& here) {
  const Json& hardware = key.at("hardware");
  const Json gpus = hardware.value("gpus", Json::array());
  const Json own_gpus = here.value("gpus", Json::array());
  const bool has_gpus =
      gpus.size() <= own_gpus.size() && std::equal(gpus.begin(), gpus.end(), own_gpus.begin());
  if (hardware.contains("cluster")) return "a cluster";
  if (hardware.at("cpu_model") != here["cpu_model"] || hardware.at("cpus") > here["cpus"] ||
      !has_gpus) {
    return "other hardware";
  }
  // Which PyTorch a command uses, and what its code does, shows only when it runs.
  const bool is_command = key.at("workload").contains("command");
  Json versions = hardware.at("versions");
  Json own_versions = here["versions"];
  if (is_command) {
    versions.erase("torch");
    own_versions.erase("torch");
  }
  if (nlohmann::json(versions) != nlohmann::json(own_versions)) return "other versions";
  if (key.value("environment", "") != Fingerprint(Dump(InheritedTuning())))
    return "other environment";
  if (is_command || key.contains("files")) return "files unchecked";
  // A tune on part of the machine says nothing of the best on all of it.
  return hardware["cpus"] < here["cpus"] || gpus.size() < own_gpus.size() ? kCurrentOnPart
                                                                          : kCurrent;
}

Json ThisMachine() {
  Json hardware = ToJson(DetectHardware());
  try {
    hardware["versions"]["torch"] = DescribeWorker().torch;
  } catch (const InputError& error) {
    Warn({"no_worker", error.what()});
  }
  return StableIdentity(hardware);
}

// A finished tune, or else the fastest probe.
std::vector<Json> EntriesOf(const Store& store, const Json& here) {
  std::vector<Json> entries = store.Verdicts();
  const std::vector<Measurement> probes = store.Recall({});
  const auto fastest = std::ranges::max_element(probes, {}, &Measurement::samples_per_second);
  if (entries.empty() && fastest != probes.end() && fastest->ok()) {
    entries.push_back(
        {{"best", ToJson(*fastest)}, {"confirmed", false}, {"time", store.LastTime()}});
  }
  for (Json& entry : entries) {
    Json whole = {{"workload", store.key().at("workload")},
                  {"hardware", store.key().at("hardware")},
                  {"standing", Standing(store.key(), here)},
                  {"probes", probes.size()}};
    whole["current"] = whole["standing"] == kCurrent || whole["standing"] == kCurrentOnPart;
    whole["best"] = ToJson(MeasurementFromJson(entry.at("best")));
    for (const char* name : {"confirmed", "speedup", "limits", "time"}) {
      if (entry.contains(name)) whole[name] = entry[name];
    }
    entry = whole;
  }
  return entries;
}

std::string WorkloadLabel(const Json& entry) {
  Json workload = entry["workload"];
  workload.update(entry.value("limits", Json::object()));
  if (!workload.contains("model")) return DescribeWorkload(workload);
  std::string label = workload["model"];
  for (const char* usual : {"model", "classes", "optimizer"}) workload.erase(usual);
  return label + " (" + DescribeWorkload(workload) + ")";
}

std::string HardwareLabel(const Json& hardware) {
  const Json gpus = hardware.value("gpus", Json::array());
  return gpus.empty()
             ? fmt::format("{} x {}", Dump(hardware["cpus"]), hardware.value("cpu_model", ""))
             : fmt::format("{} x {}", gpus.size(), gpus[0].value("name", ""));
}

std::vector<std::string> RowOf(const Json& entry) {
  const Json& hardware = entry["hardware"];
  return {WorkloadLabel(entry),
          HardwareLabel(hardware),
          hardware["versions"].value("torch", ""),
          fmt::format("{:%F}", fmt::gmtime(entry.value("time", std::time_t{0}))),
          entry["standing"],
          entry.value("confirmed", false) ? "yes" : "no",
          FormatNumber(entry["best"]["samples_per_second"])};
}

}  // namespace

int RunResults(const Options& options) {
  const std::filesystem::path folder = StoreFolder(options.Text("store"));
  const std::optional<std::string> model = options.Text("model");
  const Json here = ThisMachine();
  std::vector<Json> entries;
  for (const std::filesystem::path& path : StoreFiles(folder)) {
    try {
      std::ranges::copy(EntriesOf(Store(path), here), std::back_inserter(entries));
    } catch (const std::exception& error) {
      Warn({"unreadable", fmt::format("{} is passed over: {}", path.string(), error.what())});
    }
  }
  std::erase_if(entries, [&](const Json& entry) {
    const auto differs = [&](const char* size) {
      return options.Has(size) && entry["workload"].value(size, Json()) != *options.Count(size);
    };
    return (model && entry["workload"].value("model", "") != CanonicalName(*model)) ||
           differs("image_size") || differs("seq_len");
  });
  std::ranges::stable_sort(entries, std::greater(), [](const Json& entry) {
    return std::tuple(entry["current"], entry["standing"] == kCurrent,
                      entry.value("confirmed", Json()), entry.value("time", Json()));
  });
  const bool has_best = model && !entries.empty() && entries.front()["current"];

  if (options.Flag("json")) {
    Json document = {{"format", kFormat}, {"results", entries}};
    if (model) document["best"] = has_best ? entries.front()["best"] : Json();
    Print(stdout, Dump(document, 2) + '\n');
  } else if (!entries.empty()) {
    std::vector<std::vector<std::string>> rows{
        {"workload", "hardware", "PyTorch", "date", "standing", "confirmed", "samples/s"}};
    for (const Json& entry : entries) rows.push_back(RowOf(entry));
    Print(stdout, Columns(rows, 6));
    if (has_best) {
      Print(stdout,
            fmt::format("\nBest for {} on this machine's {}{}:\n  {}\n",
                        WorkloadLabel(entries.front()), HardwareLabel(entries.front()["hardware"]),
                        entries.front().value("confirmed", false) ? "" : " (unconfirmed)",
                        ToString(ConfigFromJson(entries.front()["best"]["config"]))));
    }
  }
  if (model && !has_best) {
    Print(stderr,
          fmt::format("No result for {} holds for this machine as it is now. To get one: {}\n",
                      *model, ShellWords({"autotune", "--model", *model})));
    return kExitNothingRan;
  }
  if (entries.empty()) Print(stderr, folder.string() + " holds no results yet.\n");
  return kExitDone;
}

}  // namespace autotune
