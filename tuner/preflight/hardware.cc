#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "base/humanize.h"
#include "probes/ranks/cluster/cluster.h"
#include "probes/ranks/cluster/host.h"
#include "probes/system/hardware/hardware.h"
#include "probes/workloads/common/hardware_record.h"
#include "search/space/rules.h"
#include "tuner/formats/gpu_table.h"
#include "tuner/formats/tuned_file.h"
#include "tuner/preflight/checks.h"
#include "tuner/preflight/preflight.h"

namespace autotune {
namespace {

void CompareDevices(const Preflight& preflight, const HardwareRecord& then, Check& check) {
  const std::vector<Gpu>& gpus = then.gpus;
  const double need = preflight.tuned ? preflight.tuned->memory_bytes.value_or(0) : 0;
  for (size_t i = 0; i < preflight.gpus.size() && !gpus.empty(); ++i) {
    const Gpu& gpu = preflight.gpus[i];
    const std::string& name = gpus[std::min(i % preflight.gpus_needed, gpus.size() - 1)].name;
    if (gpu.name != name) {
      check.Add(Grade::kFail,
                fmt::format(
                    "GPU {} is {}, and it was tuned on {}. Ask for that type, or tune again here.",
                    gpu.id, gpu.name, name));
    } else if (gpu.free_bytes < need) {
      check.Add(
          Grade::kFail,
          fmt::format("GPU {} has {} free, and the job needs {}. Free it, or ask for another.",
                      gpu.id, FormatBytes(gpu.free_bytes), FormatBytes(need)));
    }
  }
  if (!then.cpu_model.empty() && then.cpu_model != preflight.hardware.cpu_model) {
    check.Add(
        gpus.empty() ? Grade::kFail : Grade::kWarn,
        fmt::format("The CPU is {}, and it was tuned on {}. Ask for that type, or tune again here.",
                    preflight.hardware.cpu_model, then.cpu_model));
  }
  if (then.cpus > preflight.hardware.cpus) {
    check.Add(Grade::kWarn, fmt::format("It was tuned with {}.", Plural(then.cpus, "CPU")));
  }
}

void CompareWithPlannedGpu(const Preflight& preflight, const GpuType& planned, Check& check) {
  for (const Gpu& gpu : preflight.gpus) {
    if (IsReportedAs(planned, gpu.name)) continue;
    check.Add(Grade::kWarn, fmt::format("GPU {} is {}, and the plan was for the {}, so its figures "
                                        "may not hold.",
                                        gpu.id, gpu.name, planned.name));
    return;
  }
}

void CompareVersions(const Preflight& preflight, const Versions& then, Check& check) {
  Versions now =
      (preflight.job ? preflight.job->site.record : RecordOf(preflight.hardware)).versions;
  if (preflight.soak && !preflight.soak->result.observed.torch.empty()) {
    now.torch = preflight.soak->result.observed.torch;
  }
  for (const auto& [name, version] : {std::pair{"kernel", &Versions::kernel},
                                      {"libc", &Versions::libc},
                                      {"driver", &Versions::driver},
                                      {"torch", &Versions::torch}}) {
    if ((then.*version).empty() || (now.*version).empty() || then.*version == now.*version)
      continue;
    check.Add(Grade::kWarn,
              fmt::format(R"({} went from "{}" to "{}", which may move the best config.)", name,
                          then.*version, now.*version));
  }
}

}  // namespace

Check CheckHardware(const Preflight& preflight) {
  if (!preflight.lack.empty()) return {Grade::kFail, preflight.lack};
  const Hardware& hardware = preflight.hardware;
  Check check{Grade::kPass,
              fmt::format("{}{} ({}).",
                          !preflight.gpus.empty() ? fmt::format("{} x {}, ", preflight.gpus_needed,
                                                                preflight.gpus.front().name)
                                                  : "",
                          Plural(hardware.cpus, "CPU"), hardware.cpu_model)};
  if (preflight.cluster) {
    check.Add(Grade::kPass, fmt::format("That much is on each of {}.",
                                        Plural(preflight.cluster->hosts().size(), "host")));
    for (const std::string& difference : Differences(preflight.cluster->hosts())) {
      check.Add(Grade::kWarn, "The hosts differ in " + difference + ".");
    }
    for (const Cluster::Loss& loss : preflight.cluster->losses())
      check.Add(Grade::kWarn, loss.name + " does not answer.");
  }
  if (preflight.gpus_needed > 0 && preflight.soak &&
      preflight.soak->result.observed.device == "cpu") {
    check.Add(Grade::kFail,
              "The command trained on the CPU. Look at whether its PyTorch was built for this "
              "driver's CUDA, or give --device cpu.");
  }
  const std::optional<TunedFile>& file = preflight.options.file;
  if (file && file->record.estimate) {
    CompareWithPlannedGpu(preflight, file->record.estimate->type, check);
  } else if (file) {
    CompareDevices(preflight, file->record.hardware, check);
    CompareVersions(preflight, file->record.hardware.versions, check);
    if (check.grade == Grade::kPass) check.Add(Grade::kPass, "The same as when tuned.");
  }
  const auto wanted =
      static_cast<double>(std::min(hardware.cpus, CpusUsed(preflight.RealConfig(), {})));
  if (preflight.idle_cpus && *preflight.idle_cpus < wanted / 2) {
    check.Add(Grade::kWarn,
              fmt::format("Other work leaves only {:.1f} CPUs idle.", *preflight.idle_cpus));
  }
  return check;
}

}  // namespace autotune
