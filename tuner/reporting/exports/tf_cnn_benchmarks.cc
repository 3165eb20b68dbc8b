#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "base/json.h"
#include "base/shell_words.h"
#include "search/domain/knob_names.h"
#include "tuner/cli/tf_cnn_flags.h"
#include "tuner/reporting/exports/exports.h"

namespace autotune {

std::string ExportTfCnnBenchmarks(Settings& settings) {
  const Json& workload = settings.source.workload;
  std::vector<std::string> flags;
  const auto add = [&](const char* name, const auto& value) {
    flags.push_back(fmt::format("--{}={}", name, value));
  };
  const auto add_count = [&](const char* name, KnobName knob) {
    if (const auto count = settings.TakeCount(knob)) add(name, *count);
  };

  const std::string model = workload.value("model", "");
  const auto named =
      std::ranges::find(TfCnnModels(), model, &std::pair<std::string, std::string>::second);
  if (named != TfCnnModels().end()) {
    add("model", named->first);
  } else if (!model.empty()) {
    settings.Lacks("model=" + model, "it has no such model");
  }
  const int64_t own_size = model == "inception_v3" ? 299 : 224;
  if (workload.value("image_size", own_size) != own_size) {
    settings.Lacks("image_size=" + Dump(workload["image_size"]), "each of its models has one size");
  }
  if (workload.contains("data")) settings.Lacks("data", "give it TFRecords with --data_dir");
  if (const std::string optimizer = workload.value("optimizer", ""); optimizer == "adamw") {
    settings.Lacks("optimizer=adamw", "the nearest is --optimizer=adam");
  } else if (!optimizer.empty()) {
    add("optimizer", optimizer == "sgd" ? "momentum" : optimizer);
  }

  const bool on_cpu = settings.source.device == "cpu";
  if (on_cpu) add("device", "cpu");
  add("num_gpus", settings.TakeCount(knob::kReplicas).value_or(1));
  add_count("batch_size", knob::kBatchSize);
  const std::string strategy =
      settings.TakeWord(knob::kStrategy, {"replicated", "parameter_server"});
  if (!strategy.empty()) add("variable_update", strategy);
  const std::string backend = settings.TakeWord(knob::kBackend, {"nccl", "gloo"});
  if (!strategy.empty())
    add("all_reduce_spec", strategy == "replicated" && backend == "nccl" ? "nccl" : "");
  const std::string device =
      on_cpu ? "cpu" : settings.TakeWord(knob::kParameterDevice, {"cpu", "gpu"});
  if (!device.empty()) add("local_parameter_device", device);
  add_count("num_intra_threads", knob::kThreads);
  add_count("num_inter_threads", knob::kInteropThreads);
  if (!settings.TakeWord(knob::kPrecision, {"fp16"}).empty()) add("use_fp16", "true");
  const std::string layout = settings.TakeWord(knob::kLayout, {"contiguous", "channels_last"});
  if (!layout.empty()) add("data_format", layout == "contiguous" ? "NCHW" : "NHWC");
  return ShellWords(flags) + '\n';
}

}  // namespace autotune
