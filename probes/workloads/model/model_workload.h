#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "probes/ranks/cluster/cluster.h"
#include "probes/ranks/local/worker_info.h"
#include "probes/ranks/running_workload.h"
#include "probes/workloads/common/common_options.h"
#include "probes/workloads/common/site.h"
#include "probes/workloads/common/workload.h"
#include "probes/workloads/model/model_choice.h"
#include "probes/workloads/model/model_options.h"
#include "probes/workloads/model/worker_binding.h"
#include "search/space/survey.h"

namespace autotune {

// A built-in or saved model, which the worker trains. Every knob reaches it in the worker's
// request.
class ModelWorkload : public Workload {
 public:
  // Throws InputError.
  ModelWorkload(const ModelOptions& options, const CommonOptions& common,
                const std::shared_ptr<Cluster>& cluster);

  const Site& site() const override { return site_; }
  Survey TakeSurvey() const override;
  Description Describe() const override;
  std::unique_ptr<RunningWorkload> Start(const Supervision& supervision) const override;
  std::optional<Measurement> RunTraced(const Trial& trial,
                                       const Supervision& supervision) const override;
  std::vector<Companion> Companions() const override;

 private:
  WorkerJob MakeWorkerJob() const {
    return {worker_, choice_.settings, site_.gpus, seed_, site_.cluster};
  }

  const WorkerInfo& worker_;
  ModelChoice choice_;
  Site site_;
  uint64_t seed_;
  int64_t usual_replicas_;
};

}  // namespace autotune
