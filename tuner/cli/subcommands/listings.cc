#include <string>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/humanize.h"
#include "base/input_error.h"
#include "base/json.h"
#include "probes/ranks/local/worker_info.h"
#include "probes/steps/worker_messages.h"
#include "probes/system/hardware/hardware.h"
#include "probes/system/knob_environment.h"
#include "probes/workloads/common/hardware_record.h"
#include "tuner/cli/options.h"
#include "tuner/cli/subcommands/provide_worker.h"
#include "tuner/cli/subcommands/subcommands.h"
#include "tuner/formats/job_fields.h"
#include "tuner/formats/values.h"
#include "tuner/reporting/terminal/job_text.h"
#include "tuner/reporting/terminal/layout.h"
#include "tuner/reporting/terminal/print.h"

namespace autotune {

int RunModels(const Options& options) {
  ProvideWorker();
  Json models = Json::array();
  std::vector<std::vector<std::string>> rows{
      {"model", "", "input", "optimizer", "batch", "parameters"}};
  for (const ModelInfo& model : DescribeWorker().models) {
    const bool images = model.image_size > 0;
    models.push_back(
        {{"name", model.name},
         {"summary", model.summary},
         {"parameters", model.parameters},
         {images ? "image_size" : "seq_len", images ? model.image_size : model.seq_len},
         {"classes", model.classes},
         {"optimizer", model.optimizer},
         {"batch_size", model.customary_batch}});
    if (model.classes == 0) models.back().erase("classes");
    rows.push_back(
        {model.name, model.summary,
         images ? fmt::format("{} px", model.image_size) : Plural(model.seq_len, "token"),
         model.optimizer, std::to_string(model.customary_batch),
         fmt::format("{}", fmt::group_digits(model.parameters))});
  }
  Print(stdout, options.Flag("json") ? Dump({{"format", kFormat}, {"models", models}}, 2) + '\n'
                                     : Columns(rows, 4));
  return kExitDone;
}

int RunHardware(const Options& options) {
  const Hardware hardware = DetectHardware();
  HardwareRecord record = RecordOf(hardware);
  try {
    record.versions.torch = DescribeWorker().torch;
  } catch (const InputError& error) {
    Print(stderr, fmt::format("warning: {}\n", error.what()));
  }
  const std::vector<std::string> precisions =
      hardware.gpus.empty() ? hardware.cpu_precisions : NativePrecisions(hardware.gpus.front());
  Json json = ToJson(record);
  json["precisions"] = precisions;
  json["allocators"] = InstalledAllocators();
  if (options.Flag("json")) {
    Print(stdout, Dump({{"format", kFormat}, {"hardware", json}}, 2) + '\n');
    return kExitDone;
  }
  std::vector<std::vector<std::string>> rows{
      {"host", hardware.host},
      {"cores", std::to_string(hardware.cores)},
      {"memory", FormatBytes(hardware.memory_bytes)},
      {"native precisions", fmt::format("{}", fmt::join(precisions, ", "))},
      {"allocators", fmt::format("{}", fmt::join(InstalledAllocators(), ", "))},
      {"versions", DescribeEntries(ToJson(record.versions))}};
  for (const Gpu& gpu : hardware.gpus) {
    rows.push_back(
        {"GPU " + gpu.id, fmt::format("{}, {} of {} free", gpu.name, FormatBytes(gpu.free_bytes),
                                      FormatBytes(gpu.memory_bytes))});
  }
  Print(stdout, DescribeHardware(record) + '\n' + Columns(rows, 2));
  return kExitDone;
}

}  // namespace autotune
