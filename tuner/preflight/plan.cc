#include <cstdint>
#include <optional>
#include <ranges>
#include <string>

#include <fmt/format.h>

#include "base/humanize.h"
#include "base/input_error.h"
#include "probes/ranks/cluster/host.h"
#include "probes/system/hardware/gpus.h"
#include "probes/system/hardware/load.h"
#include "probes/workloads/common/site.h"
#include "probes/workloads/find_cluster.h"
#include "probes/workloads/job.h"
#include "search/domain/config.h"
#include "search/domain/knob_names.h"
#include "search/domain/observed.h"
#include "search/space/space_builder.h"
#include "tuner/formats/tuned_file.h"
#include "tuner/preflight/preflight.h"

namespace autotune {
namespace {

std::string GpuProblem(const Preflight& preflight) {
  if (preflight.gpus_needed == 0) return "";
  if (preflight.hardware.gpus.size() < preflight.gpus_needed) {
    return fmt::format("it needs {}, and {} can be seen", Plural(preflight.gpus_needed, "GPU"),
                       preflight.hardware.gpus.size());
  }
  return WhyNoGpus(preflight.options.job, preflight.cluster);
}

// Sets the hardware, and the lack if there is one.
void FindHardware(Preflight& preflight) {
  try {
    preflight.cluster = FindCluster(preflight.options.job);
  } catch (const HostsMissing& error) {
    preflight.lack = std::string("Ask for more hosts, or mend these: ") + error.what();
  }
  preflight.hardware = HardwareOf(preflight.cluster);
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
    preflight.gpus = preflight.job ? preflight.job->site.gpus : preflight.hardware.gpus;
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

const ConfigEstimate* Preflight::estimate() const {
  const std::optional<TunedFile>& file = options.file;
  if (!file || !file->record.estimate || file->config != file->best.config) return nullptr;
  const std::optional<ConfigEstimate>& best = file->record.estimate->best;
  return best ? &*best : nullptr;
}

int64_t Preflight::Seen(std::optional<int64_t> Observed::* fact) const {
  const int64_t before = tuned ? (tuned->observed.*fact).value_or(0) : 0;
  return soak ? (soak->result.observed.*fact).value_or(before) : before;
}

Preflight PlanPreflight(const PreflightOptions& options) {
  Preflight preflight{.options = options, .gpus_needed = options.gpus_needed};
  if (const std::optional<TunedFile>& file = options.file) {
    preflight.config = file->config;
    if (file->best.config == file->config && file->best.ok() && !file->record.estimate)
      preflight.tuned = file->best;
  }
  FindHardware(preflight);
  if (!preflight.lack.empty()) return preflight;

  try {
    Job& job = preflight.job.emplace(MakeJob(options.job, preflight.cluster));
    FindListedKnobs(job);
    if (job.problem.space.size() > 1) throw InputError("check takes one value for each knob");
    preflight.config = job.problem.space.At(0);
    preflight.gpus_needed = job.site.gpus.size();
    RequireValid(preflight.config, job.site.machine, job.traits());
  } catch (const InvalidMix& error) {
    preflight.violation = error.what();
  }
  FindGpusInUse(preflight);
  return preflight;
}

}  // namespace autotune
