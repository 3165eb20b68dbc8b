#include "tuner/cli/job_options.h"

#include <cstdint>
#include <string>
#include <vector>

#include "base/given.h"
#include "base/input_error.h"
#include "base/names.h"
#include "base/strings.h"
#include "probes/ranks/cluster/launcher.h"
#include "probes/workloads/table/table.h"
#include "probes/workloads/table/table_workload.h"
#include "search/domain/choices.h"
#include "search/domain/config.h"
#include "search/domain/knob_names.h"
#include "search/domain/knobs.h"
#include "search/space/knob_options.h"
#include "tuner/cli/option_table.h"
#include "tuner/cli/workload_options.h"
#include "tuner/formats/store.h"

namespace autotune {
namespace {

void AddRows(const std::string& path, KnobOptions& knobs) {
  for (const Config& config : ReadConfigs(path)) {
    ChoicesByKnob& row = knobs.rows.emplace_back();
    for (const auto& cell : config) {
      row[cell.first] =
          WithOrigin(Setting{ToString(cell.second), path},
                     [&](const std::string& text) { return ParseChoices(cell.first, text); });
      knobs.origins.try_emplace(cell.first, path);
    }
  }
}

// `measure` times what is listed, and to map a knob's values is to list them.
void ListMappedValues(const ChoicesByKnob& mapped, KnobOptions& knobs) {
  const ChoicesByKnob named = knobs.Named();
  for (const auto& [knob, choices] : mapped) {
    if (named.contains(knob)) continue;
    knobs.listed[knob] = choices;
    knobs.origins[knob] = "--map";
  }
}

KnobOptions ReadKnobOptions(const Options& options) {
  constexpr int64_t kMostSamples = int64_t{1} << 30;
  KnobOptions knobs = options.Knobs();
  knobs.allowed = ReadAllowed(options);
  knobs.searches = options.subcommand == "tune";
  knobs.limits = {options.Count("global_batch", 1, kMostSamples),
                  options.Count("max_global_batch", 1, kMostSamples)};
  if (knobs.limits.global_batch && !knobs.limits.Allow(*knobs.limits.global_batch)) {
    throw InputError("--global-batch is above --max-global-batch");
  }
  if (const auto path = options.Text("at")) AddRows(*path, knobs);

  // Like --gpus, --nodes N says how many a live tune may use.
  if (knobs.searches && options.Has(knob::kNodes) && !options.Has("replay")) {
    Choices& nodes = knobs.listed[knob::kNodes];
    if (!nodes.is_range && nodes.values.size() == 1)
      nodes = DoublingsOf(1, std::get<int64_t>(nodes.values.front()));
  }
  return knobs;
}

HostOptions ReadHostOptions(const Options& options) {
  // A table may be of a whole cluster.
  const int64_t most_gpus = options.Has("replay") ? int64_t{1} << 40 : 4096;
  HostOptions host{.gpus = options.Count("gpus", 0, most_gpus),
                   .cpus = options.Count("cpus"),
                   .memory_bytes = options.Bytes("memory_limit"),
                   .host_memory_bytes = options.Bytes("host_memory_limit"),
                   .probe_seconds = options.Seconds("probe_timeout"),
                   .startup_seconds = options.Seconds("startup_timeout")};
  if (const auto device = options.OneOf("device", {"cpu", "cuda", "gpu"})) {
    host.device = device == "cpu" ? Device::kCpu : Device::kGpu;
  }
  return host;
}

ClusterOptions ReadClusterOptions(const Options& options) {
  ClusterOptions cluster{.hosts = options.Typed("hosts"),
                         .interface = options.Text("interface").value_or("")};
  if (const auto name = options.OneOf("launcher", {"slurm", "mpi"})) {
    cluster.launcher = {name == "slurm" ? Launcher::kSlurm : Launcher::kMpi,
                        options.Typed("launcher")->origin};
  }
  return cluster;
}

}  // namespace

std::set<Changes> ReadAllowed(const Options& options) {
  const auto parse = [](const std::string& list) {
    const std::vector<Changes> kinds{Changes::kPrecision, Changes::kBatch, Changes::kOrder};
    std::vector<std::string> names;
    names.reserve(kinds.size());
    for (const Changes kind : kinds) names.push_back(ToString(kind));
    std::set<Changes> allowed;
    for (const std::string& word : Split(list, ','))
      allowed.insert(
          kinds[std::ranges::find(names, ParseChoice("change", word, names)) - names.begin()]);
    return allowed;
  };
  return options.Parsed("allow", parse).value_or(std::set<Changes>());
}

CommonOptions ReadCommonOptions(const Options& options) {
  CommonOptions common{
      .knobs = ReadKnobOptions(options),
      .host = ReadHostOptions(options),
      .cluster = ReadClusterOptions(options),
      .headroom = options.Fraction("headroom"),
      .min_efficiency = options.Fraction("min_efficiency"),
      .seed = static_cast<uint64_t>(options.Count("seed", 0, int64_t{1} << 52).value_or(0)),
      .store_folder = StoreFolder(options.Text("store")),
      .is_dry_run = options.Flag("dry_run"),
      .warnings = options.warnings};
  if (common.min_efficiency == 0) common.min_efficiency.reset();
  return common;
}

void RefuseCommandOptions(const Options& options) {
  options.Refuse(OptionsOfGroup(kCommandGroup), "it is for a command of your own, after --");
}

JobOptions ReadJobOptions(const Options& options, const std::optional<Setting>& model) {
  if (!options.words.empty()) {
    options.Refuse(options.Has("compare_model") ? std::vector<std::string>{"model", "model_file"}
                                                : OptionsOfGroup(kModelGroup),
                   "it has no meaning for a command of your own");
    options.Refuse({"replay"}, "a table cannot stand in for a command");
    CommonOptions common = ReadCommonOptions(options);
    const CommandOptions command = ReadCommandOptions(options, common.knobs);
    if (options.subcommand == "measure") ListMappedValues(command.mapped, common.knobs);
    return {common, command};
  }
  RefuseCommandOptions(options);
  if (const auto table = options.Text("replay")) {
    std::vector<std::string> meaningless = OptionsOfGroup(kModelGroup);
    meaningless.insert(meaningless.end(), {"cpus", "device", "host_memory_limit", "at", "rounds",
                                           "launcher", "hosts", "interface", "trace"});
    options.Refuse(meaningless,
                   "it has no meaning in a replay, where the table stands for model and hardware");
    return {ReadCommonOptions(options), TableOptions{*table}};
  }
  if (model || options.Has("model_file"))
    return {ReadCommonOptions(options), ReadModelOptions(options, model)};
  throw InputError("say what to " + options.subcommand +
                   ": your command after --, --model NAME (`autotune models` lists them) or " +
                   (options.subcommand == "check"  ? "a tuned file"
                    : options.subcommand == "plan" ? "--hf-model DIR"
                                                   : "--replay TABLE"));
}

}  // namespace autotune
