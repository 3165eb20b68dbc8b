#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <string>

#include "base/humanize.h"
#include "base/json.h"
#include "probes/ranks/cluster/cluster.h"
#include "probes/ranks/cluster/host.h"
#include "probes/system/hardware/hardware.h"
#include "search/space/rules.h"
#include "tuner/cli/subcommands/bench.h"
#include "tuner/preflight/checks.h"
#include "tuner/preflight/preflight.h"

namespace autotune {
namespace {

void CompareDevices(const Preflight& preflight, const Json& then, Check& check) {
  const Json gpus = then.value("gpus", Json::array());
  const double need = preflight.tuned ? preflight.tuned->memory_bytes.value_or(0) : 0;
  for (size_t i = 0; i < preflight.gpus.size() && !gpus.empty(); ++i) {
    const Gpu& gpu = preflight.gpus[i];
    const std::string name =
        gpus[std::min(i % preflight.gpus_needed, gpus.size() - 1)].value("name", "");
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
  if (const std::string cpu = then.value("cpu_model", preflight.machine.cpu_model);
      cpu != preflight.machine.cpu_model) {
    check.Add(
        gpus.empty() ? Grade::kFail : Grade::kWarn,
        fmt::format("The CPU is {}, and it was tuned on {}. Ask for that type, or tune again here.",
                    preflight.machine.cpu_model, cpu));
  }
  if (const int64_t cpus = then.value("cpus", 0); cpus > preflight.machine.cpus) {
    check.Add(Grade::kWarn, fmt::format("It was tuned with {}.", Plural(cpus, "CPU")));
  }
}

void CompareVersions(const Preflight& preflight, const Json& then, Check& check) {
  Json now = (preflight.job ? preflight.job->hardware : ToJson(preflight.machine))["versions"];
  if (preflight.soak && !preflight.soak->result.observed.torch.empty()) {
    now["torch"] = preflight.soak->result.observed.torch;
  }
  const Json versions = then.value("versions", Json::object());
  for (const auto& [name, version] : versions.items()) {
    if (name == "autotune" || !now.contains(name) || now[name] == version) continue;
    check.Add(Grade::kWarn, fmt::format("{} went from {} to {}, which may move the best config.",
                                        name, Dump(version), Dump(now[name])));
  }
}

}  // namespace

Check CheckHardware(const Preflight& preflight) {
  if (!preflight.lack.empty()) return {Grade::kFail, preflight.lack};
  const Hardware& machine = preflight.machine;
  Check check{Grade::kPass, fmt::format("{}{} ({}).",
                                        preflight.gpus_needed > 0
                                            ? fmt::format("{} x {}, ", preflight.gpus_needed,
                                                          machine.gpus.front().name)
                                            : "",
                                        Plural(machine.cpus, "CPU"), machine.cpu_model)};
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
  if (preflight.file) {
    CompareDevices(preflight, preflight.file->document["hardware"], check);
    CompareVersions(preflight, preflight.file->document["hardware"], check);
    if (check.grade == Grade::kPass) check.Add(Grade::kPass, "The same as when tuned.");
  }
  const auto wanted =
      static_cast<double>(std::min(machine.cpus, CpusUsed(preflight.RealConfig(), {})));
  if (preflight.idle_cpus && *preflight.idle_cpus < wanted / 2) {
    check.Add(Grade::kWarn,
              fmt::format("Other work leaves only {:.1f} CPUs idle.", *preflight.idle_cpus));
  }
  return check;
}

}  // namespace autotune
