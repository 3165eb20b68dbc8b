#include "probes/workloads/command/command_companions.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <numeric>

#include "base/input_error.h"
#include "base/shell_words.h"
#include "probes/ranks/local/worker_info.h"
#include "probes/workloads/command/command_runs.h"
#include "probes/workloads/common/host_problems.h"
#include "probes/workloads/model/worker_binding.h"
#include "search/domain/config.h"
#include "search/domain/knob_names.h"
#include "search/domain/knobs.h"
#include "search/domain/measurement.h"
#include "search/domain/parallelism.h"

namespace autotune {
namespace {

// What a command was seen to do, as a config of the worker's. Its replicas talk in the usual way.
Config WorkerConfigLike(const Measurement& run, int64_t cores, bool on_gpus) {
  Config config = With(run.config, run.observed.knobs);
  std::erase_if(config, [](const auto& entry) {
    const Knob* knob = FindReservedKnob(entry.first);
    return knob == nullptr || knob->needs_peers;
  });
  const int64_t replicas = Count(config, knob::kReplicas);
  const int64_t share =
      run.observed.samples_per_step.value_or(1) / replicas / Count(config, knob::kAccumulation);
  config[knob::kBatchSize] =
      std::max<int64_t>(1, Count(run.observed.knobs, knob::kBatchSize, share));
  if (config.contains(knob::kNodes))
    config[knob::kNodes] = std::gcd(replicas, Count(config, knob::kNodes));
  config.try_emplace(knob::kThreads, std::max<int64_t>(1, cores / PerNode(replicas, config)));
  if (on_gpus) config.insert({{knob::kBackend, "nccl"}, {knob::kParameterDevice, "gpu"}});
  return config;
}

}  // namespace

Companion OnSyntheticData(CommandJob job, const std::string& arguments) {
  std::ranges::copy(SplitWords(arguments), std::back_inserter(job.probe_arguments));
  return {Companion::kSyntheticData, "on synthetic data",
          std::bind_front(StartCommand, job, std::make_shared<CommandLessons>())};
}

Companion WithBuiltInModel(const ModelChoice& choice, const Site& site, uint64_t seed) {
  const WorkerInfo& worker = DescribeWorker();
  const bool on_gpus = !site.gpus.empty();
  const std::string problem = on_gpus ? CudaProblemOf(site.cluster, worker) : "";
  if (!problem.empty()) throw InputError("--compare-model: " + problem);
  return {Companion::kBuiltInModel, "with the built-in " + choice.model.name,
          std::bind_front(StartWorker,
                          WorkerJob{worker, choice.settings, site.gpus, seed, site.cluster}),
          [cores = site.machine.cores, on_gpus](const Measurement& run) {
            return WorkerConfigLike(run, cores, on_gpus);
          }};
}

}  // namespace autotune
