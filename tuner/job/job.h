#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "probes/ranks/cluster/cluster.h"
#include "probes/ranks/running_workload.h"
#include "probes/steps/early_end.h"
#include "probes/workloads/command/command_binding.h"
#include "search/domain/config.h"
#include "search/domain/finding.h"
#include "search/domain/knob_names.h"
#include "search/domain/machine.h"
#include "search/domain/measurement.h"
#include "search/domain/objective.h"
#include "search/domain/parallelism.h"
#include "search/domain/workload_traits.h"
#include "search/space/baseline.h"
#include "search/space/space.h"
#include "tuner/cli/options.h"

namespace autotune {

using MakeProbe = std::function<std::unique_ptr<RunningWorkload>(const Supervision&)>;

// Another workload that is timed once beside the job's best config.
struct Companion {
  std::string key;    // In the document.
  std::string label;  // For people.
  MakeProbe make_probe;
  // Its own config, from the job's run. By default the same.
  std::function<Config(const Measurement&)> config_like = [](const Measurement& run) {
    return run.config;
  };
};

// Everything that tune and measure need to know, checked before anything runs.
struct Job {
  std::string name;           // Of the workload, fit for a file name.
  std::string hardware_name;  // Likewise; "" in a replay.
  Json workload;
  Json hardware;
  Json store_key;  // Null in a replay, which keeps nothing.
  bool batch_norm = false;
  bool synthetic_data = false;
  std::optional<CommandJob> command;  // Where the workload is the user's own.

  Space space;  // For measure, exactly the configs to time.
  std::optional<Baseline> baseline;
  BatchLimits batch_limits;
  BatchLimits observed_limits;     // On the global batch that a command is seen to use.
  std::optional<Machine> machine;  // None in a replay.
  WorkloadTraits traits;
  std::shared_ptr<Cluster> cluster;  // Null on this host alone.
  std::optional<double> min_efficiency;
  ProbeLimits limits;
  std::optional<LeastWork> least_work;
  std::filesystem::path store_folder;
  uint64_t seed = 0;

  std::vector<Finding> warnings;  // Printed first, and kept among the findings.
  MakeProbe make_probe;
  std::vector<Companion> companions;

  bool Takes(KnobName knob) const { return !command || command->command.Takes(knob); }
  bool is_replay() const { return store_key.is_null(); }
  Supervision supervision() const {
    return {.limits = limits, .log_folder = store_folder / "logs", .least_work = least_work};
  }
  double headroom = 0;
  Objective objective() const {
    return {memory_limit(), headroom, batch_limits, observed_limits, min_efficiency, charge()};
  }
  Charge charge() const {
    return cluster && machine->gpus == 0 ? Charge::kNodes : Charge::kDevices;
  }
  // The limit on memory_bytes.
  std::optional<double> memory_limit() const {
    return limits.device_memory_bytes ? limits.device_memory_bytes : limits.host_memory_bytes;
  }
};

// A command's job before it had ever run, and a good run of its baseline.
struct Survey {
  const Job& job;
  const Measurement& result;
};

// Each throws InputError.
Job MakeJob(const Options& options);
std::shared_ptr<Cluster> FindCluster(const Options& options);
Job MakeJobOn(const std::shared_ptr<Cluster>& cluster, const Options& options,
              const Survey* survey = nullptr);

// With only the options that all kinds have in common.
Job StartJob(const std::shared_ptr<Cluster>& cluster, const Options& options);

// The three kinds, which complete a job that has the options common to all.
void DescribeCommandJob(const Options& options, const Survey* survey, Job& job);
void DescribeModelJob(const Options& options, Job& job);
void DescribeReplayJob(const Options& options, Job& job);

// Makes a job whose hardware and space are set run this command.
void AttachCommand(const Options& options, CommandJob workload, const Survey* survey, Job& job);

}  // namespace autotune
