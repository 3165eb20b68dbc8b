#include "tuner/cli/subcommands/check_options.h"

#include <algorithm>
#include <optional>
#include <string>

#include <fmt/format.h>

#include "base/input_error.h"
#include "probes/workloads/common/common_options.h"
#include "probes/workloads/common/workload_record.h"
#include "probes/workloads/find_cluster.h"
#include "probes/workloads/model/model_options.h"
#include "probes/workloads/tracing/transformers_subject.h"
#include "search/domain/knobs.h"
#include "search/space/knob_options.h"
#include "tuner/cli/job_options.h"
#include "tuner/cli/run_length_options.h"
#include "tuner/cli/subcommands/open_tuned_file.h"
#include "tuner/cli/workload_options.h"
#include "tuner/formats/tuned_command.h"
#include "tuner/formats/tuned_file.h"

namespace autotune {
namespace {

size_t GpusAskedFor(const HostOptions& host) {
  if (host.device == Device::kCpu) return 0;
  return host.gpus.value_or(host.device == Device::kGpu ? 1 : 0);
}

// Flags may change the knobs of the file's config.
void ChangeConfig(const KnobOptions& knobs, TunedFile& file) {
  for (const auto& [knob, choices] : knobs.listed) {
    RequireKnownKnob(knob, knobs.origins.at(knob), KnobsInOrder(file.config));
    if (choices.values.size() > 1) throw InputError("check takes one value for " + knob);
    if (file.command && !file.command->Takes(knob)) {
      throw InputError(fmt::format("the command has no {{{}}}", knob));
    }
    file.config[knob] = choices.values.front();
  }
}

size_t GpusToCheck(const Options& options, const HostOptions& host, const TunedFile& file) {
  const size_t tuned_with = GpusNeeded(file);
  if ((host.device == Device::kCpu) != (tuned_with == 0)) {
    options.Refuse({"device"}, "the file was tuned for the other device");
  }
  if (tuned_with == 0 && GpusAskedFor(host) > 0) {
    options.Refuse({"gpus"}, "the file was tuned on the CPU, and says nothing of GPUs");
  }
  return std::max(tuned_with, GpusAskedFor(host));
}

void TakeTunedFile(const Options& options, PreflightOptions& preflight) {
  options.Refuse({"model", "model_file", "env", "map", "switches"},
                 "the tuned file says what is trained");
  TunedFile& file = preflight.file.emplace(OpenTunedFile(options));
  const std::string origin = options.Text("file").value_or("");
  const WorkloadRecord& workload = file.record.workload;
  if (!workload.table.empty()) {
    throw InputError("this file was tuned on a table, so there is no training to check");
  }
  if (file.command) {
    RequireDirectory(file);
    preflight.job.workload = ReadCommandOptions(options, file);
  } else if (!options.words.empty()) {
    throw InputError("this file has no command for the arguments after --");
  } else if (workload.transformers.empty()) {
    RefuseCommandOptions(options);
    preflight.job.workload =
        WithRecordedModel(ReadModelOptions(options, std::nullopt), workload.model, origin);
  }

  CommonOptions common = ReadCommonOptions(options);
  ChangeConfig(common.knobs, file);
  if (!HasUnlistedGpus(file)) {
    preflight.gpus_needed = GpusToCheck(options, common.host, file);
    common.host.gpus = preflight.gpus_needed;
  }
  common = WithTunedCluster(common, file.record.hardware, file.config, origin);
  common.knobs.tuned = file.config;
  if (!workload.transformers.empty()) {
    if (Count(file.config, knob::kNodes) > 1)
      throw InputError(
          "check trains a Transformers config on one node only; check your own command");
    // It writes no file, and has no epochs to rehearse.
    preflight.job.workload =
        CommandOptions{.command = TransformersTraining(workload.transformers, file.config),
                       .sandbox = {.allows_writes = true},
                       .rehearses = false};
  }
  for (const auto& [knob, value] : file.config) common.knobs.origins.try_emplace(knob, origin);
  preflight.job.common = common;
}

}  // namespace

PreflightOptions ReadPreflightOptions(const Options& options) {
  PreflightOptions preflight{.soak_seconds = options.Seconds("soak"),
                             .has_epochs = options.Has("epochs"),
                             .time_limit_seconds = options.Seconds("time_limit"),
                             .checkpoint_folder = options.Text("checkpoint_dir"),
                             .checkpoint_bytes = options.Bytes("checkpoint_size"),
                             .checkpoints = options.Count("checkpoints")};
  if (!preflight.checkpoint_folder)
    options.Refuse({"checkpoint_size", "checkpoints"}, "it needs --checkpoint-dir");

  if (options.Has("file")) {
    TakeTunedFile(options, preflight);
  } else {
    options.Refuse({"allow"}, "it accepts an offer of a tuned file");
    preflight.job = ReadJobOptions(options);
    preflight.gpus_needed = GpusAskedFor(preflight.job.common.host);
  }
  const bool tells_length = std::holds_alternative<CommandOptions>(preflight.job.workload);
  preflight.length = ReadRunLength(options, tells_length);
  if (!preflight.length.Steps(1) && !tells_length)
    options.Refuse({"time_limit"}, "it needs --steps or --samples");
  preflight.job.common.needs_worker = true;  // It times the link between the ranks.
  return preflight;
}

}  // namespace autotune
