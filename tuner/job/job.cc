#include "tuner/job/job.h"

#include "tuner/cli/option_table.h"
#include "tuner/formats/store.h"
#include "tuner/job/command_options.h"

namespace autotune {

Job StartJob(const std::shared_ptr<Cluster>& cluster, const Options& options) {
  constexpr int64_t kMostSamples = int64_t{1} << 30;
  Job job{.cluster = cluster,
          .min_efficiency = options.Fraction("min_efficiency"),
          .store_folder = StoreFolder(options.Text("store")),
          .warnings = options.warnings};
  if (options.subcommand != "measure")
    job.headroom = options.Fraction("headroom").value_or(kDefaultHeadroom);
  if (job.min_efficiency == 0) job.min_efficiency.reset();
  job.batch_limits = {options.Count("global_batch", 1, kMostSamples),
                      options.Count("max_global_batch", 1, kMostSamples)};
  if (job.batch_limits.global_batch && !job.batch_limits.Allow(*job.batch_limits.global_batch)) {
    throw InputError("--global-batch is above --max-global-batch");
  }
  job.seed = options.Count("seed", 0, int64_t{1} << 52).value_or(0);
  job.limits.probe_seconds = options.Seconds("probe_timeout").value_or(job.limits.probe_seconds);
  job.limits.per_step = !options.Has("probe_timeout");
  job.limits.startup_seconds =
      options.Seconds("startup_timeout").value_or(job.limits.startup_seconds);

  return job;
}

std::shared_ptr<Cluster> FindCluster(const Options& options) {
  if (!options.words.empty()) {
    const UserCommand command = ReadCommandOptions(options).command;
    return FindCluster(options, &command);
  }
  return options.Has("model") || options.Has("model_file") ? FindCluster(options, nullptr)
                                                           : nullptr;
}

Job MakeJob(const Options& options) { return MakeJobOn(FindCluster(options), options); }

Job MakeJobOn(const std::shared_ptr<Cluster>& cluster, const Options& options,
              const Survey* survey) {
  Job job = StartJob(cluster, options);
  if (!options.words.empty()) {
    DescribeCommandJob(options, survey, job);
    return job;
  }
  options.Refuse(OptionsOfGroup(kCommandGroup), "it is for a command of your own, after --");
  if (options.Has("replay")) {
    DescribeReplayJob(options, job);
  } else if (options.Has("model") || options.Has("model_file")) {
    DescribeModelJob(options, job);
  } else {
    throw InputError("say what to " + options.subcommand +
                     ": your command after --, --model NAME (`autotune models` lists them) or " +
                     (options.subcommand == "check" ? "a tuned file" : "--replay TABLE"));
  }
  return job;
}

}  // namespace autotune
