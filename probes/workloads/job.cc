#include "probes/workloads/job.h"

#include <variant>

#include <fmt/format.h>

#include "base/input_error.h"
#include "probes/ranks/local/worker_info.h"
#include "probes/workloads/command/command_options.h"
#include "probes/workloads/command/command_workload.h"
#include "probes/workloads/common/host_problems.h"
#include "probes/workloads/model/model_options.h"
#include "probes/workloads/model/model_workload.h"
#include "probes/workloads/table/table_workload.h"

namespace autotune {
namespace {

struct WorkloadMaker {
  const CommonOptions& common;
  const std::shared_ptr<Cluster>& cluster;

  std::shared_ptr<Workload> operator()(const ModelOptions& model) const {
    return std::make_shared<ModelWorkload>(model, common, cluster);
  }
  std::shared_ptr<Workload> operator()(const CommandOptions& command) const {
    return std::make_shared<CommandWorkload>(command, common, cluster);
  }
  std::shared_ptr<Workload> operator()(const TableOptions& table) const {
    return std::make_shared<TableWorkload>(table, common);
  }
};

Objective ObjectiveOf(const Job& job) {
  const ProbeLimits& limits = job.site.limits;
  const std::optional<Baseline>& baseline = job.problem.baseline;
  // A user who names a headroom wants it kept, even by what they run today.
  const bool trusts_baseline = baseline && baseline->given && baseline->candidates.size() == 1 &&
                               !job.options.headroom && !job.traits().has_exact_figures;
  const bool on_gpus = limits.device_memory_bytes || !job.site.gpus.empty();
  return {
      .memory_limit_bytes = on_gpus ? limits.device_memory_bytes : limits.host_memory_bytes,
      .headroom = job.options.headroom.value_or(kDefaultHeadroom),
      .todays_config = trusts_baseline ? std::optional(baseline->candidates.back()) : std::nullopt,
      .todays_bytes =
          job.first_run && !job.options.headroom ? job.first_run->memory_bytes : std::nullopt,
      .batch_limits = job.problem.batch_limits,
      .observed_limits = job.problem.observed_limits,
      .limits_each_replica = job.problem.limits_each_replica,
      .min_efficiency = job.options.min_efficiency,
      .charge = job.site.cluster && job.site.gpus.empty() ? Charge::kNodes : Charge::kDevices};
}

void Pose(Job& job) {
  job.site = job.workload->site();
  job.survey = job.workload->TakeSurvey();
  job.problem = PoseProblem(job.survey, job.options.knobs);
  job.workload->Prepare(job.problem.space.At(0));
  job.description = job.workload->Describe();
  job.objective = ObjectiveOf(job);
  job.warnings = job.options.warnings;
  for (const auto* more : {&job.survey.warnings, &job.site.warnings, &job.problem.warnings}) {
    job.warnings.insert(job.warnings.end(), more->begin(), more->end());
  }
}

}  // namespace

Job MakeJob(const JobOptions& options, const std::shared_ptr<Cluster>& cluster) {
  Job job{.options = options.common,
          .workload = std::visit(WorkloadMaker{options.common, cluster}, options.workload)};
  Pose(job);
  return job;
}

void LearnFrom(const Measurement& first_run, Job& job) {
  job.workload->Learn(first_run);
  if (first_run.ok()) job.first_run = first_run;
  Pose(job);
}

void DropRoute(KnobName knob, Job& job) {
  job.workload->DropRoute(knob);
  Pose(job);
}

void FindListedKnobs(Job& job) {
  if (job.survey.set_aside.empty() || !job.survey.today) return;
  const std::optional<Measurement> run =
      job.workload->Start(job.supervision())->Run({job.problem.space.At(0), Purpose::kExplore});
  if (!run) return;
  if (!run->ok()) {
    throw InputError(fmt::format("the command must run as it is to show how it takes {}, but {}",
                                 job.survey.set_aside.front(), run->message));
  }
  LearnFrom(*run, job);
}

void NoteGpusUsed(std::span<const Measurement> runs, Job& job) {
  const bool is_known = !job.description.record.command.gpus_used.empty() &&
                        job.site.limits.device_memory_bytes.has_value();
  if (!job.traits().is_users_program || is_known) return;
  std::vector<GpuReport> most;
  for (const Measurement& run : runs) {
    std::vector<GpuReport> reports = GpusReportedIn(run, job.site);
    if (reports.size() > most.size()) most = std::move(reports);
  }
  job.site = NarrowedTo(most, job.site, job.options.host);
  job.objective = ObjectiveOf(job);
}

std::string WhyNoGpus(const JobOptions& options, const std::shared_ptr<Cluster>& cluster) {
  // A command brings its own PyTorch, which shows what it can do only when it runs.
  return std::holds_alternative<ModelOptions>(options.workload)
             ? CudaProblemOf(cluster, DescribeWorker())
             : "";
}

}  // namespace autotune
