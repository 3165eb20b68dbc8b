#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <ranges>
#include <string>

#include "base/humanize.h"
#include "base/input_error.h"
#include "base/json.h"
#include "base/strings.h"
#include "probes/ranks/cluster/host.h"
#include "probes/ranks/local/worker_info.h"
#include "probes/system/hardware/gpus.h"
#include "probes/system/hardware/load.h"
#include "probes/workloads/command/command_binding.h"
#include "search/domain/config.h"
#include "search/domain/knob_names.h"
#include "search/domain/knobs.h"
#include "search/domain/observed.h"
#include "search/space/space_builder.h"
#include "tuner/cli/option_table.h"
#include "tuner/cli/options.h"
#include "tuner/cli/subcommands/tuned_command.h"
#include "tuner/formats/command_record.h"
#include "tuner/formats/tuned_file.h"
#include "tuner/job/cluster_options.h"
#include "tuner/job/command_options.h"
#include "tuner/job/job.h"
#include "tuner/job/machine.h"
#include "tuner/preflight/preflight.h"

namespace autotune {
namespace {

void TakeFile(Preflight& preflight) {
  const Options& options = preflight.options;
  options.Refuse({"model", "model_file", "env", "map"}, "the tuned file says what is trained");
  TunedFile& file = preflight.file.emplace(OpenTunedFile(options));
  if (file.document["workload"].contains("replay")) {
    throw InputError("this file was tuned on a table, so there is no training to check");
  }
  if (!file.command && !options.words.empty())
    throw InputError("this file has no command for the arguments after --");
  for (const auto& [knob, choices] : options.Knobs(KnobsInOrder(file.config))) {
    if (choices.values.size() > 1) throw InputError("check takes one value for " + knob);
    if (file.command && !file.command->Takes(knob))
      throw InputError(fmt::format("the command has no {{{}}}", knob));
    file.config[knob] = choices.values.front();
  }
  if (file.command) file.command = WithSecrets(*file.command, file.document["workload"]);
  preflight.config = file.config;
  if (file.best.config == file.config && file.best.ok()) preflight.tuned = file.best;
  preflight.gpus_needed = GpusNeeded(file);
  if (options.Has("device") && (options.Text("device") == "cpu") != (preflight.gpus_needed == 0)) {
    options.Refuse({"device"}, "the file was tuned for the other device");
  }
}

// The options that would have described the file's workload.
Options OptionsOf(const Preflight& preflight) {
  const std::string origin = preflight.options.Text("file").value_or("");
  const Json& workload = preflight.file->document["workload"];
  Options recorded;
  for (const auto& [name, value] : workload.items()) {
    const std::string text = WithSecrets(AsTyped(value), workload);
    if (name == "input") {
      for (const std::string& input : Split(text, ' ')) recorded.Append(name, {input, origin});
    } else if (!value.is_structured() &&
               std::ranges::count(OptionTable(), name, &OptionSpec::name) > 0) {
      recorded.Add(name, {text, origin});
    }
  }
  for (const auto& [knob, value] : preflight.config) {
    recorded.Add("set", {knob + "=" + ToString(value), origin});
  }
  Options options =
      WithTunedCluster(preflight.options, preflight.file->document["hardware"], preflight.config);
  options.words.clear();
  options.FillFrom(recorded);
  options.Replace("gpus", std::to_string(preflight.gpus_needed));
  return options;
}

Job JobOfCommandFile(const Preflight& preflight) {
  const Options options = OptionsOf(preflight);
  Job job = StartJob(preflight.cluster, options);
  CommandJob workload = ReadCommandOptions(options);
  workload.command = *preflight.file->command;
  std::ranges::copy(preflight.options.words, std::back_inserter(workload.probe_arguments));
  workload.cluster = preflight.cluster;
  RequireDirectory(*preflight.file);
  workload.gpus = ChooseMachine(options, preflight.machine, "", job).gpus;
  workload.hides_gpus = workload.gpus.empty() && !preflight.machine.gpus.empty();
  job.space.Add(preflight.config);
  AttachCommand(options, workload, nullptr, job);
  return job;
}

std::string GpuProblem(const Preflight& preflight) {
  if (preflight.gpus_needed == 0) return "";
  if (preflight.machine.gpus.size() < preflight.gpus_needed) {
    return fmt::format("it needs {}, and {} can be seen", Plural(preflight.gpus_needed, "GPU"),
                       preflight.machine.gpus.size());
  }
  const bool is_command =
      preflight.file ? preflight.file->command.has_value() : !preflight.options.words.empty();
  return is_command ? "" : CudaProblemOf(preflight.cluster, DescribeWorker());
}

// Sets the machine, or the lack.
void FindMachine(Preflight& preflight) {
  try {
    const std::optional<TunedFile>& file = preflight.file;
    preflight.cluster =
        file ? FindCluster(OptionsOf(preflight), file->command ? &*file->command : nullptr)
             : FindCluster(preflight.options);
  } catch (const HostsMissing& error) {
    preflight.lack = std::string("Ask for more hosts, or mend these: ") + error.what();
  }
  preflight.machine = HardwareOf(preflight.cluster);
  if (!preflight.lack.empty()) return;
  if (!preflight.cluster) preflight.idle_cpus = IdleCpus();
  if (const std::string problem = GpuProblem(preflight); !problem.empty()) {
    preflight.lack = fmt::format(
        "The job is for GPUs, but {}. Ask the scheduler for them, "
        "and look at CUDA_VISIBLE_DEVICES and nvidia-smi.",
        problem);
  }
}

void FindGpusInUse(Preflight& preflight) {
  if (!preflight.cluster) {
    preflight.gpus = preflight.machine.gpus;
    preflight.gpus.resize(preflight.gpus_needed);
    preflight.health = ReadGpuHealth(preflight.gpus);
    return;
  }
  for (const Host& host :
       preflight.cluster->hosts() | std::views::take(Count(preflight.config, knob::kNodes))) {
    for (size_t i = 0; i < preflight.gpus_needed; ++i) {
      preflight.gpus.push_back(host.hardware.gpus[i]);
      preflight.gpus.back().id += " of " + host.name;
      preflight.health.push_back(host.gpu_health[i]);
    }
  }
}

}  // namespace

Config Preflight::RealConfig() const {
  return soak ? With(config, soak->result.observed.knobs) : config;
}

int64_t Preflight::Seen(std::optional<int64_t> Observed::* fact) const {
  const int64_t before = tuned ? (tuned->observed.*fact).value_or(0) : 0;
  return soak ? (soak->result.observed.*fact).value_or(before) : before;
}

Preflight PlanPreflight(const Options& options) {
  Preflight preflight{.options = options};
  if (options.Has("file")) TakeFile(preflight);
  const auto device = options.OneOf("device", {"cpu", "cuda", "gpu"});
  if (device != "cpu") {
    const int64_t asked = options.Count("gpus", 0, 4096).value_or(device ? 1 : 0);
    if (preflight.file && preflight.gpus_needed == 0 && asked > 0) {
      options.Refuse({"gpus"}, "the file was tuned on the CPU, and says nothing of GPUs");
    }
    preflight.gpus_needed = std::max<size_t>(preflight.gpus_needed, asked);
  }
  FindMachine(preflight);
  if (!preflight.lack.empty()) return preflight;
  try {
    preflight.job = !preflight.file           ? MakeJobOn(preflight.cluster, options)
                    : preflight.file->command ? JobOfCommandFile(preflight)
                                              : MakeJobOn(preflight.cluster, OptionsOf(preflight));
    if (preflight.job->space.size() > 1) throw InputError("check takes one value for each knob");
    preflight.config = preflight.job->space.At(0);
    RequireValid(preflight.config, *preflight.job->machine, preflight.job->traits);
  } catch (const InvalidMix& error) {
    preflight.violation = error.what();
  }
  if (preflight.job) preflight.gpus_needed = preflight.job->machine->gpus;
  FindGpusInUse(preflight);
  return preflight;
}

}  // namespace autotune
