#include "probes/workloads/job.h"

#include <variant>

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
  return {.memory_limit_bytes =
              limits.device_memory_bytes ? limits.device_memory_bytes : limits.host_memory_bytes,
          .headroom = job.options.headroom.value_or(kDefaultHeadroom),
          .batch_limits = job.problem.batch_limits,
          .observed_limits = job.problem.observed_limits,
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
  Pose(job);
}

std::string WhyNoGpus(const JobOptions& options, const std::shared_ptr<Cluster>& cluster) {
  // A command brings its own PyTorch, which shows what it can do only when it runs.
  return std::holds_alternative<ModelOptions>(options.workload)
             ? CudaProblemOf(cluster, DescribeWorker())
             : "";
}

}  // namespace autotune
