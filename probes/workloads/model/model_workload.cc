#include "probes/workloads/model/model_workload.h"

#include <algorithm>
#include <functional>
#include <string>

#include <fmt/format.h>

#include "base/fingerprint.h"
#include "base/input_error.h"
#include "probes/steps/worker_messages.h"
#include "probes/system/installed_torch.h"
#include "probes/system/process/interrupt.h"
#include "probes/workloads/common/host_problems.h"
#include "search/domain/knob_names.h"
#include "search/domain/knob_table.h"
#include "search/domain/machine.h"
#include "search/domain/workload_traits.h"

namespace autotune {
namespace {

WorkloadTraits TraitsOf(const ModelChoice& choice) {
  const ModelInfo& model = choice.model;
  WorkloadTraits traits{.usual_batch = model.customary_batch,
                        .has_convolutions = model.convolutional,
                        .has_batch_norm = model.batch_norm_stride > 0,
                        .has_synthetic_data = choice.images == 0,
                        .idles_cpus_on_gpus = true};
  if (choice.images > 0) traits.dataset_size = choice.images;
  // BatchNorm needs two values in each channel, and such an image has shrunk to one.
  if (std::max<int64_t>(1, choice.settings.image_size) <= model.batch_norm_stride)
    traits.least_batch = 2;
  return traits;
}

// Some containers have CUDA without NVML, and for some GPUs NVML does not tell the memory.
void CompleteGpus(const WorkerInfo& worker, std::vector<Gpu>& gpus) {
  if (gpus.empty()) gpus.resize(worker.cuda_devices, {.name = "GPU"});
  for (Gpu& gpu : gpus) {
    if (gpu.memory_bytes > 0) continue;
    gpu.memory_bytes = worker.gpu_total_bytes;
    gpu.free_bytes = worker.gpu_free_bytes;
  }
}

Site SiteOfWorker(const WorkerInfo& worker, const CommonOptions& common,
                  const std::shared_ptr<Cluster>& cluster) {
  Hardware hardware = HardwareOf(cluster);
  if (!cluster) CompleteGpus(worker, hardware.gpus);
  const std::string problem = CudaProblemOf(cluster, worker);
  // Whoever has GPUs means to tune them, and would take the CPU's figures for theirs.
  if (!hardware.gpus.empty() && !problem.empty() && common.host.device != Device::kCpu &&
      common.host.gpus != 0) {
    throw InputError("the GPUs cannot be used: " + problem + ". --device cpu tunes on the CPU");
  }
  return ChooseSite(common.host, cluster, hardware, {.least = GpusNamedIn(common.knobs)});
}

}  // namespace

ModelWorkload::ModelWorkload(const ModelOptions& options, const CommonOptions& common,
                             const std::shared_ptr<Cluster>& cluster)
    : worker_(DescribeWorker()),
      choice_(ChooseModel(options, worker_)),
      site_(SiteOfWorker(worker_, common, cluster)),
      seed_(common.seed),
      usual_replicas_(std::max<int64_t>(1, common.host.gpus.value_or(1))) {
  site_.record.versions.torch = cluster ? cluster->hosts().front().torch : worker_.torch;
  if (const std::string mismatch = TorchMismatch(worker_.torch); !mismatch.empty()) {
    choice_.warnings.insert(choice_.warnings.begin(), {"other_torch", mismatch});
  }
}

Survey ModelWorkload::TakeSurvey() const {
  constexpr int64_t kMostUsualWorkers = 8;
  const Machine& machine = site_.machine;
  Survey survey{.machine = machine, .traits = TraitsOf(choice_), .warnings = choice_.warnings};
  for (const Knob& knob : KnobTable()) {
    if (std::ranges::count(worker_.knobs, knob.name.view()) == 0) continue;
    if (survey.traits.has_synthetic_data &&
        (knob.name == knob::kWorkers || knob.name == knob::kPrefetch)) {
      survey.refusals[knob.name] =
          fmt::format("with synthetic data there is no knob {}; give --data", knob.name.view());
    } else {
      survey.known.push_back(knob.name);
      survey.bindings[knob.name] = {};
    }
  }
  survey.defaults = {.batch_size = choice_.model.customary_batch,
                     .replicas = usual_replicas_,
                     .cores = machine.cores,
                     .nodes = machine.nodes};
  if (machine.gpus > 0) {
    survey.defaults.workers =
        std::clamp<int64_t>(machine.cpus / usual_replicas_ - 1, 0, kMostUsualWorkers);
  }
  return survey;
}

Description ModelWorkload::Describe() const {
  return {.name = choice_.model.name,
          .record = {.model = choice_.settings},
          .files = choice_.files.empty() ? "" : Fingerprint(choice_.files)};
}

std::unique_ptr<RunningWorkload> ModelWorkload::Start(const Supervision& supervision) const {
  return StartWorker(MakeWorkerJob(), supervision);
}

std::optional<Measurement> ModelWorkload::RunTraced(const Trial& trial,
                                                    const Supervision& /*supervision*/) const {
  Measurement result{.config = trial.config};
  result.observed.trace = TraceWithWorker(worker_, choice_.settings, trial.config);
  if (Interrupted()) return std::nullopt;
  return result;
}

std::vector<Companion> ModelWorkload::Companions() const {
  if (choice_.settings.data.empty()) return {};
  WorkerJob synthetic = MakeWorkerJob();
  synthetic.settings.data.clear();
  return {
      {Companion::kSyntheticData, "on synthetic data", std::bind_front(StartWorker, synthetic)}};
}

}  // namespace autotune
