#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "base/shell_words.h"
#include "probes/steps/worker_messages.h"
#include "search/domain/knob_names.h"
#include "tuner/reporting/exports/exports.h"
#include "tuner/reporting/exports/tf_cnn_models.h"

namespace autotune {

std::string ExportTfCnnBenchmarks(Settings& settings) {
  const ModelSettings& workload = settings.source.workload.model;
  std::vector<std::string> flags;
  const auto add = [&](const char* name, const auto& value) {
    flags.push_back(fmt::format("--{}={}", name, value));
  };
  const auto add_count = [&](const char* name, KnobName knob) {
    if (const auto count = settings.TakeCount(knob)) add(name, *count);
  };

  const std::string& model = workload.model;
  const auto named =
      std::ranges::find(TfCnnModels(), model, &std::pair<std::string, std::string>::second);
  if (named != TfCnnModels().end()) {
    add("model", named->first);
  } else if (!model.empty()) {
    settings.Lacks("model=" + model, "it has no such model");
  }
  const int64_t own_size = model == "inception_v3" ? 299 : 224;
  if (workload.image_size != 0 && workload.image_size != own_size) {
    settings.Lacks("image_size=" + std::to_string(workload.image_size),
                   "each of its models has one size");
  }
  if (!workload.data.empty()) settings.Lacks("data", "give it TFRecords with --data_dir");
  if (const std::string& optimizer = workload.optimizer; optimizer == "adamw") {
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
