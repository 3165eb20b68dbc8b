#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "base/json.h"
#include "probes/workloads/common/hardware_record.h"
#include "search/domain/knob_names.h"
#include "search/domain/parallelism.h"
#include "tuner/formats/yaml.h"
#include "tuner/reporting/exports/exports.h"

namespace autotune {
namespace {

void SetCount(Json& json, const char* key, const std::optional<int64_t>& count) {
  if (count) json[key] = *count;
}

}  // namespace

// TrainingArguments, as HfArgumentParser.parse_json_file reads them.
std::string ExportTransformers(Settings& settings) {
  Json json = Json::object();
  SetCount(json, "per_device_train_batch_size", settings.TakeCount(knob::kBatchSize));
  SetCount(json, "gradient_accumulation_steps", settings.TakeCount(knob::kAccumulation));
  SetCount(json, "dataloader_num_workers", settings.TakeCount(knob::kWorkers));
  if (json.contains("dataloader_num_workers")) {
    SetCount(json, "dataloader_prefetch_factor", settings.TakeCount(knob::kPrefetch));
  }
  SetCount(json, "ddp_bucket_cap_mb", settings.TakeCount(knob::kBucketMb));
  if (const std::string backend = settings.TakeWord(knob::kBackend, {"gloo", "nccl"});
      !backend.empty()) {
    json["ddp_backend"] = backend;
  }
  const bool on_cpu = settings.source.device == "cpu";
  const std::string precision =
      settings.TakeWord(knob::kPrecision, on_cpu ? std::set<std::string>{"bf16"}
                                                 : std::set<std::string>{"tf32", "bf16", "fp16"});
  if (!precision.empty()) json[precision] = true;
  if (on_cpu) json["use_cpu"] = true;
  return Dump(json, 2) + '\n';
}

// For LightningCLI's --config. The keys under `trainer` are the Trainer's own arguments.
std::string ExportLightning(Settings& settings) {
  Json trainer = Json::object();
  if (settings.source.device != kReplayDevice) trainer["accelerator"] = settings.source.device;
  const int64_t nodes = settings.TakeCount(knob::kNodes).value_or(1);
  const int64_t replicas = settings.TakeCount(knob::kReplicas).value_or(1);
  trainer["devices"] = replicas / nodes;
  trainer["num_nodes"] = nodes;
  SetCount(trainer, "accumulate_grad_batches", settings.TakeCount(knob::kAccumulation));
  const std::map<std::string, std::string> precisions{
      {"fp32", "32-true"}, {"bf16", "bf16-mixed"}, {"fp16", "16-mixed"}};
  const std::string precision = settings.TakeWord(knob::kPrecision, {"fp32", "bf16", "fp16"});
  if (!precision.empty()) trainer[knob::kPrecision] = precisions.at(precision);
  if (replicas > 1) {
    Json strategy = {{"class_path", "DDPStrategy"}};
    if (const std::string backend = settings.TakeWord(knob::kBackend, {"gloo", "nccl"});
        !backend.empty()) {
      strategy["init_args"]["process_group_backend"] = backend;
    }
    if (const auto bucket = settings.TakeCount(knob::kBucketMb)) {
      strategy["dict_kwargs"]["bucket_cap_mb"] = *bucket;
    }
    trainer[knob::kStrategy] = strategy.size() > 1 ? strategy : Json("ddp");
  }
  return JsonToYaml({{"trainer", trainer}}, {});
}

std::string ExportDeepspeed(Settings& settings) {
  constexpr int64_t kMiB = 1 << 20;
  Json json = Json::object();
  if (const auto batch = settings.TakeCount(knob::kBatchSize)) {
    // DeepSpeed then refuses a launch with another number of replicas.
    json["train_batch_size"] = GlobalBatch(settings.source.config);
    json["train_micro_batch_size_per_gpu"] = *batch;
  }
  SetCount(json, "gradient_accumulation_steps", settings.TakeCount(knob::kAccumulation));
  const std::string precision = settings.TakeWord(knob::kPrecision, {"bf16", "fp16"});
  if (!precision.empty()) json[precision]["enabled"] = true;
  const std::string strategy = settings.TakeWord(knob::kStrategy, {"replicated", "sharded"});
  if (!strategy.empty()) json["zero_optimization"]["stage"] = strategy == "sharded" ? 1 : 0;
  if (const auto stage = settings.TakeCount(knob::kZeroStage))
    json["zero_optimization"]["stage"] = *stage;
  // It counts elements, and only its sharding stages heed the size.
  if (json.contains("zero_optimization") && json["zero_optimization"]["stage"] > 0) {
    if (const auto bucket = settings.TakeCount(knob::kBucketMb)) {
      json["zero_optimization"]["reduce_bucket_size"] =
          *bucket * kMiB / (precision.empty() ? 4 : 2);
    }
  }
  return Dump(json, 2) + '\n';
}

}  // namespace autotune
