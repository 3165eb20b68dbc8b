#include "tuner/reporting/terminal/job_text.h"

#include <optional>
#include <vector>

#include <fmt/format.h>

#include "base/humanize.h"
#include "base/shell_words.h"
#include "probes/system/hardware/hardware.h"
#include "search/domain/finding.h"
#include "tuner/formats/job_fields.h"
#include "tuner/formats/values.h"
#include "tuner/reporting/terminal/print.h"

namespace autotune {

std::string DescribeHardware(const HardwareRecord& hardware) {
  std::string text = "device: " + hardware.device;
  if (hardware.cpus == 0) return text;
  if (const std::optional<ClusterRecord>& cluster = hardware.cluster) {
    text +=
        fmt::format(", {} through {}", Plural(cluster->hosts.size(), "node"), cluster->launcher);
  }
  if (const std::vector<Gpu>& gpus = hardware.gpus; !gpus.empty()) {
    text +=
        fmt::format(", {} x {} ({})", gpus.size(), gpus[0].name, FormatBytes(gpus[0].memory_bytes));
  }
  text += fmt::format(", {} ({})", Plural(hardware.cpus, "CPU"), hardware.cpu_model);
  if (!hardware.cpus_limited_by.empty()) text += " as limited by " + hardware.cpus_limited_by;
  text += fmt::format(", {} free{}", FormatBytes(hardware.free_bytes),
                      hardware.cluster ? " on each" : "");
  if (!hardware.versions.torch.empty()) text += ", PyTorch " + hardware.versions.torch;
  return text;
}

std::string DescribeWorkload(const WorkloadRecord& workload) {
  if (!workload.transformers.empty()) return DescribeEntries(ToJson(workload.transformers));
  const std::vector<std::string>& arguments = workload.command.arguments;
  return arguments.empty() ? DescribeEntries(ToJson(workload))
                           : "command: " + ShellWords(arguments);
}

std::string DescribeEntries(const Json& mapping) {
  std::string text;
  for (const auto& [key, value] : mapping.items()) {
    text += fmt::format("{}{}: {}", text.empty() ? "" : ", ", key, AsTyped(value));
  }
  return text;
}

void Announce(const Job& job) {
  for (const Finding& warning : job.warnings) Warn(warning);
  Print(stderr,
        DescribeHardware(job.site.record) + '\n' + DescribeWorkload(job.description.record) + '\n');
  Print(stderr, job.description.columns);
  if (!job.description.sandbox.empty()) Print(stderr, "sandbox: " + job.description.sandbox + '\n');
}

}  // namespace autotune
